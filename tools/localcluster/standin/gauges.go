package standin

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

type gauges struct {
	mu     sync.Mutex
	series map[string]gauge
}

type gauge struct {
	name   string
	labels map[string]string
	curve  Curve
}

func newGauges() *gauges {
	g := &gauges{series: map[string]gauge{}}
	// Clients take an API that lists no metrics for a broken one.
	g.SetGauge("standin_nodes", nil, nodeCount)
	return g
}

// SetGauge creates or changes a series. Prometheus scrapes it, and it is an
// external metric in the namespace of its label namespace, or in all if it has
// none. It is also a custom metric of the object that its labels name: the
// label is the kind in lower case, such as pod or service.
//
// The metrics APIs leave out NaN and infinite values, which they cannot express.
func (g *gauges) SetGauge(name string, labels map[string]string, value float64) {
	g.SetGaugeCurve(name, labels, Constant(value))
}

// SetGaugeCurve is SetGauge for a value that changes by itself.
func (g *gauges) SetGaugeCurve(name string, labels map[string]string, curve Curve) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.series[seriesKey(name, labels)] = gauge{name, maps.Clone(labels), curve}
}

// DeleteGauge removes a series.
func (g *gauges) DeleteGauge(name string, labels map[string]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.series, seriesKey(name, labels))
}

// all returns the series in order of name and labels.
func (g *gauges) all() []gauge {
	g.mu.Lock()
	defer g.mu.Unlock()
	var all []gauge
	for _, key := range slices.Sorted(maps.Keys(g.series)) {
		all = append(all, g.series[key])
	}
	return all
}

// seriesKey relies on fmt, which prints a map in the order of its keys.
func seriesKey(name string, labels map[string]string) string {
	return fmt.Sprintf("%q%q", name, labels)
}

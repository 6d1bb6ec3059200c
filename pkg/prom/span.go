package prom

import (
	"math"
	"slices"
	"time"
)

// IngestDelay lets a step's last samples reach Prometheus.
const IngestDelay = 5 * time.Second

// LastCompleteStep returns the end of the newest step that can be read.
func LastCompleteStep(now time.Time, step time.Duration) time.Time {
	return now.Add(-IngestDelay).Truncate(step)
}

// FromFirstValue leaves out the gaps from before the workload was measured, so
// that what is learned does not depend on how far back the query went.
func (d Demand) FromFirstValue() Demand {
	first := slices.IndexFunc(d.Values, func(value float64) bool { return !math.IsNaN(value) })
	if first < 0 {
		first = len(d.Values)
	}
	return Demand{Series: d.Slice(first, len(d.Values)), Saturated: d.Saturated[first:]}
}

package replicacontroller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	replicav1 "github.com/bellows-autoscaler/bellows/gen/bellows/replica/v1"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

type metrics struct {
	ups, downs, failures prometheus.Counter
	duration             prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, decisions *stream.Hub[*replicav1.Decision]) metrics {
	registry.MustRegister(collector{decisions})
	factory := promauto.With(registry)
	changes := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "bellows_scale_changes_total", Help: "Changes of a workload's replica count.",
	}, []string{"direction"})
	return metrics{
		ups: changes.WithLabelValues("up"), downs: changes.WithLabelValues("down"),
		failures: factory.NewCounter(prometheus.CounterOpts{Name: "bellows_reconcile_failures_total", Help: "Looks at a workload that failed."}),
		duration: factory.NewHistogram(prometheus.HistogramOpts{Name: "bellows_reconcile_duration_seconds", Help: "The time that a look at a workload takes."}),
	}
}

func (m metrics) scaled(from, to int32) {
	if to > from {
		m.ups.Inc()
	} else {
		m.downs.Inc()
	}
}

var (
	replicasDesc = prometheus.NewDesc("bellows_decision_replicas", "The count that an IHPA has decided on.", []string{"namespace", "name"}, nil)
	infoDesc     = prometheus.NewDesc("bellows_decision_info", "The provider that won, and the reason of the ScalingActive condition.",
		[]string{"namespace", "name", "provider", "reason"}, nil)
)

// A collector reads the hub at each scrape, so that a deleted IHPA leaves no series behind.
type collector struct {
	hub *stream.Hub[*replicav1.Decision]
}

func (collector) Describe(out chan<- *prometheus.Desc) {
	out <- replicasDesc
	out <- infoDesc
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, d := range c.hub.Values() {
		namespace, name := d.GetKey().GetNamespace(), d.GetKey().GetName()
		out <- prometheus.MustNewConstMetric(infoDesc, prometheus.GaugeValue, 1, namespace, name, d.GetProvider(), d.GetReason())
		if d.Replicas != nil {
			out <- prometheus.MustNewConstMetric(replicasDesc, prometheus.GaugeValue, float64(d.GetReplicas()), namespace, name)
		}
	}
}

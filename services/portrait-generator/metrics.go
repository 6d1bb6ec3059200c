package portraitgenerator

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

var (
	portraitLabels = []string{"namespace", "name"}
	// Two metrics of a portrait may have one name, so their place in the spec tells them apart.
	readingLabels = []string{"namespace", "name", "index", "metric"}

	knownDesc     = prometheus.NewDesc("bellows_portrait_known", "1 while the portrait is known or rightly inactive.", portraitLabels, nil)
	replicasDesc  = prometheus.NewDesc("bellows_portrait_metric_replicas", "The replicas that one metric asks for now.", readingLabels, nil)
	askedDesc     = prometheus.NewDesc("bellows_forecast_risk_asked_ratio", "The share of time in which demand may exceed capacity.", readingLabels, nil)
	deliveredDesc = prometheus.NewDesc("bellows_forecast_risk_delivered_ratio", "The share in which it exceeded the forecast's orders.", readingLabels, nil)
	policyDesc    = prometheus.NewDesc("bellows_forecast_policy_info", "The policy that is in charge.", append(readingLabels, "policy"), nil)
)

// A collector reads the hub at each scrape, so that a deleted portrait leaves no series behind.
type collector struct {
	hub *stream.Hub[*portraitv1.Portrait]
}

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{knownDesc, replicasDesc, askedDesc, deliveredDesc, policyDesc} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, p := range c.hub.Values() {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			labels = append([]string{p.GetKey().GetNamespace(), p.GetKey().GetName()}, labels...)
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		}
		if p.GetState() != portraitv1.PortraitState_PORTRAIT_STATE_UNKNOWN {
			gauge(knownDesc, 1)
		} else {
			gauge(knownDesc, 0)
		}
		for i, r := range p.GetReadings() {
			index := strconv.Itoa(i)
			if r.Replicas != nil {
				gauge(replicasDesc, float64(r.GetReplicas()), index, r.GetMetric())
			}
			if f := r.GetForecast(); f != nil {
				gauge(askedDesc, f.GetRiskAsked(), index, r.GetMetric())
				gauge(deliveredDesc, f.GetRiskDelivered(), index, r.GetMetric())
				gauge(policyDesc, 1, index, r.GetMetric(), f.GetPolicy())
			}
		}
	}
}

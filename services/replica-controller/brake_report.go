package replicacontroller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/brake"
	"github.com/bellows-autoscaler/bellows/pkg/service"
)

// A brakePosition is the part of the brake's state whose changes are news.
type brakePosition struct {
	engaged, tripped bool
	namespace        string
}

func positionOf(b brake.State) brakePosition {
	position := brakePosition{engaged: b.Spec.Engaged}
	if trip := b.Trip(); trip != nil {
		position.tripped, position.namespace = true, trip.Namespace
	}
	return position
}

// A brakeHerald tells each change of position once in the log, and once in an event.
type brakeHerald struct {
	service.Env
	logged, recorded brakePosition
}

// resume leaves out the event that an earlier leader has recorded. Each process's log tells its own story.
func (h *brakeHerald) resume(b brake.State) { h.recorded = positionOf(b) }

// announce keeps an event back until there is a stored object for it to be about.
func (h *brakeHerald) announce(b brake.State, stored *bellows.Brake) {
	position := positionOf(b)
	log, headline, eventType, reason := h.Log.Info, "The fleet's brake is off", corev1.EventTypeNormal, bellows.ReasonBrakeOff
	if b.On() {
		log, headline, eventType, reason = h.Log.Warn, "The fleet's brake is on", corev1.EventTypeWarning, bellows.ReasonBrakeOn
	}
	if position != h.logged {
		h.logged = position
		log(headline, zap.String("state", b.Describe(h.Clock.Now())), zap.String("reason", b.Spec.Reason))
	}
	if position != h.recorded && stored != nil {
		h.recorded = position
		h.Events.Event(stored, eventType, reason, b.Describe(h.Clock.Now()))
	}
}

type brakeMetrics struct {
	on, workloads *prometheus.GaugeVec
}

// newBrakeMetrics returns vectors, which have no series in a standby.
func newBrakeMetrics(registry prometheus.Registerer) brakeMetrics {
	factory := promauto.With(registry)
	return brakeMetrics{
		on: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "bellows_brake_on", Help: "1 while the fleet's brake is on, by hand or by itself.",
		}, []string{"cause"}),
		workloads: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "bellows_brake_workloads", Help: "Workloads that could drop, that want a deep and unexpected drop, and that the brake holds.",
		}, []string{"state"}),
	}
}

func (m brakeMetrics) set(b brake.State, tally brake.Tally) {
	for cause, on := range map[string]bool{"manual": b.Spec.Engaged, "automatic": b.Trip() != nil} {
		var value float64
		if on {
			value = 1
		}
		m.on.WithLabelValues(cause).Set(value)
	}
	m.workloads.WithLabelValues("watched").Set(float64(tally.Watched))
	m.workloads.WithLabelValues("dropping").Set(float64(tally.Dropping))
	m.workloads.WithLabelValues("held").Set(float64(tally.Held))
}

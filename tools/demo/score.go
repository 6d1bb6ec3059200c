package main

import (
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

// A fleet is the pods of a Deployment.
type fleet struct {
	ordered, ready int32
}

// short is the one definition of being under capacity, for both Deployments.
func (f fleet) short(demand float64) bool { return pods.Enough(demand/podCores) > f.ready }

// A moment is one look at the load and at both Deployments.
type moment struct {
	at            time.Time
	demand        float64
	bellows, twin fleet
}

// A result is the moments of a play, of which there is at least one.
type result struct {
	rise    time.Time
	moments []moment
}

// A score is what a Deployment cost and how it served.
type score struct {
	// podMinutes count a pod from when it is ordered: one that is starting takes room too.
	podMinutes    float64
	underCapacity time.Duration
	readyAtRise   int32
}

// scores takes each moment to last until the next.
func (r result) scores() (bellows, twin score) {
	for i, m := range r.moments[:len(r.moments)-1] {
		length := r.moments[i+1].at.Sub(m.at)
		add := func(s *score, f fleet) {
			s.podMinutes += float64(f.ordered) * length.Minutes()
			if f.short(m.demand) {
				s.underCapacity += length
			}
			if !m.at.After(r.rise) {
				s.readyAtRise = f.ready
			}
		}
		add(&bellows, m.bellows)
		add(&twin, m.twin)
	}
	return bellows, twin
}

func (r result) length() time.Duration { return r.moments[len(r.moments)-1].at.Sub(r.moments[0].at) }

func (r result) peakDemand() (cores float64) {
	for _, m := range r.moments {
		cores = max(cores, m.demand)
	}
	return cores
}

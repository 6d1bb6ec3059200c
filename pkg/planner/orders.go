package planner

import (
	"slices"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

// orders are a policy's pod counts over one start-up time, oldest first. Zero stands for no order yet.
type orders []float64

func newOrders(config Config) orders { return make(orders, config.window()) }

func (o orders) current() float64 { return o[len(o)-1] }

func (o orders) place(count float64) {
	copy(o, o[1:])
	o[len(o)-1] = count
}

// raise lifts the current order to at least count.
func (o orders) raise(count float64) { o[len(o)-1] = max(o.current(), count) }

func (o orders) hold() { o.place(o.current()) }

// judge says how the ready pods met a load. Scale-down removes the newest
// pods first, so those ready are the fewest ordered within the start-up time.
func (o orders) judge(load float64) outcome {
	switch ready := slices.Min(o); {
	case ready == 0:
		return unscored
	case whole(load) > ready:
		return short
	default:
		return served
	}
}

func (o orders) resize(factor float64) {
	for i, count := range o {
		if count > 0 {
			o[i] = whole(count * factor)
		}
	}
}

// whole returns the pods that carry a load, and at least one.
func whole(load float64) float64 { return float64(max(1, pods.Enough(load))) }

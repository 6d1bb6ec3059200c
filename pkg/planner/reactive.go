package planner

import (
	"slices"
	"time"
)

const (
	// reactiveHold is how long a peak keeps its pods.
	reactiveHold = 10 * time.Minute

	leastMargin, firstMargin, mostMargin = 0.02, 0.1, 1
)

// reactive orders pods for the recent peak of demand, plus a margin that keeps the budget.
type reactive struct {
	orders orders
	margin budget
	// loads are the latest readings, oldest first.
	loads []float64
}

func newReactive(config Config) reactive {
	return reactive{
		orders: newOrders(config),
		margin: newBudget(config, leastMargin, firstMargin, mostMargin),
		loads:  make([]float64, max(2, config.steps(reactiveHold))),
	}
}

// observe places the next order. A run of misses on a ramp widens the margin
// just as the ramp ends, so the margin reaches no further than ceiling.
func (r *reactive) observe(load, ceiling float64) {
	r.margin.record(r.orders.judge(load))
	copy(r.loads, r.loads[1:])
	r.loads[len(r.loads)-1] = load
	peak := r.peak()
	r.orders.place(whole(min(peak*(1+r.margin.factor()), max(peak*novelHeadroom, ceiling))))
}

func (r *reactive) peak() float64 { return slices.Max(r.loads) }

func (r *reactive) resize(factor float64) {
	r.orders.resize(factor)
	for i := range r.loads {
		r.loads[i] *= factor
	}
}

package planner_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
)

const (
	day = 24 * time.Hour
	// perDay is the number of steps in a day under the standard config.
	perDay = 288
)

var (
	start    = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	standard = planner.Config{Step: 5 * time.Minute, Startup: 10 * time.Minute, Risk: 0.01, PodCapacity: 1}
)

// A curve is the demand without noise, so many days after the start.
type curve func(days float64) float64

func daily(days float64) float64 { return 40 + 20*math.Sin(2*math.Pi*days) }

// office has a rush that arrives at once, each day from 09:00 to 12:00.
func office(days float64) float64 { return 30 * during(math.Mod(days, 1), 9.0/24, 12.0/24, 1.8) }

// during returns factor from one day to another, and otherwise 1.
func during(days, from, to, factor float64) float64 {
	if days >= from && days < to {
		return factor
	}
	return 1
}

// record samples a curve in the middle of each step, with 3% of noise.
func record(c curve, days int, step time.Duration) []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	demand := make([]float64, time.Duration(days)*day/step)
	for i := range demand {
		demand[i] = c((float64(i)+0.5)*float64(step)/float64(day)) * (1 + 0.03*random.NormFloat64())
	}
	return demand
}

// A run is a planner's plans beside the demand that followed each.
type run struct {
	*planner.Planner
	config planner.Config
	demand []float64
	plans  []planner.Plan
}

func replay(config planner.Config, demand []float64) *run {
	r := &run{Planner: planner.New(config, start), config: config}
	r.feed(demand...)
	return r
}

func (r *run) feed(demand ...float64) {
	for _, value := range demand {
		r.demand, r.plans = append(r.demand, value), append(r.plans, r.Plan())
		r.Observe(value)
	}
}

func (r *run) orders() []int32 {
	orders := make([]int32, len(r.plans))
	for i, plan := range r.plans {
		orders[i] = plan.Replicas
	}
	return orders
}

// A score has the share of short steps, the pods over those needed, and the pods started in a day.
type score struct{ risk, excess, startsPerDay float64 }

// scoreFrom scores the steps from the given day on.
func (r *run) scoreFrom(days float64) score {
	var steps, short, paid, needed, starts float64
	orders, lag := r.orders(), int(r.config.Startup/r.config.Step)
	first := int(days * float64(day) / float64(r.config.Step))
	for i := first; i < len(orders); i++ {
		load := r.demand[i] / r.config.PodCapacity
		if math.IsNaN(load) {
			continue
		}
		steps, paid, needed = steps+1, paid+float64(orders[i]), needed+max(1, load)
		starts += float64(max(0, orders[i]-orders[i-1]))
		if load > float64(slices.Min(orders[i-lag:i+1])) {
			short++
		}
	}
	return score{short / steps, paid / needed, starts / steps * float64(day) / float64(r.config.Step)}
}

package planner

import (
	"math"
	"slices"

	"github.com/bellows-autoscaler/bellows/pkg/nowcast"
)

const (
	// The price of spending the whole budget, as a share of the mean load.
	leastPrice, firstPrice, mostPrice = 0.02, 0.12, 4
	// unservedWeight makes a deep shortfall dearer than a slight one: by this much for each mean load unserved.
	unservedWeight = 0.2
	// maxChance is never knowingly accepted, however much budget is left.
	maxChance = 0.3
	// A change of order must gain this much for each pod, which keeps pods from churning.
	startCost, stopCost = 0.15, 0.35
	// rungSplits is the number of orders tried from one rung to the next.
	rungSplits = 3
	// settleSteps is how long the model's first guesses leave the price alone.
	settleSteps = 48
)

// A forecaster buys the pods that cost least once the chance of falling short
// has a price. One price for all steps spends the budget where it saves most
// pods, which a fixed quantile does not: little in calm hours, more in wild ones.
type forecaster struct {
	orders orders
	budget budget
	// priceScale makes one price suit any risk and start-up time.
	priceScale float64
	// bought is the model's own choice, and floor the least that present demand allows.
	bought, floor float64
	// loads are the last three readings, oldest first.
	loads      [3]float64
	readings   int
	candidates []nowcast.Rung
}

func newForecaster(config Config) forecaster {
	return forecaster{
		orders:     newOrders(config),
		budget:     newBudget(config, leastPrice, firstPrice, mostPrice),
		priceScale: 1 / max(config.Risk, 1e-9) / math.Sqrt(float64(config.window())),
	}
}

// price returns the cost of one short step, in pods for a step.
func (f *forecaster) price(meanLoad float64) float64 {
	return f.budget.factor() * f.priceScale * max(1, meanLoad)
}

// observe scores the last order against load, and places the next, of at least floor and surge.
func (f *forecaster) observe(load float64, forecast nowcast.Forecast, meanLoad, floor, surge float64) {
	if f.readings++; f.readings > settleSteps {
		f.budget.record(f.orders.judge(load))
	}
	f.loads = [...]float64{f.loads[1], f.loads[2], load}
	if load >= f.loads[0] {
		// Demand that has lasted two readings and is not falling is served, whatever the forecast says.
		floor = max(floor, whole(min(load, f.loads[1])))
	}
	// Pods that are in use stay.
	floor = max(floor, min(f.orders.current(), whole(load)))
	f.floor = floor
	f.bought = f.cheapest(f.refine(forecast.Rungs), meanLoad)
	f.orders.place(max(floor, surge, whole(f.bought)))
}

// refine adds counts between the rungs, the present one among them, so that it can be kept.
func (f *forecaster) refine(rungs []nowcast.Rung) []nowcast.Rung {
	f.candidates = append(f.candidates[:0], rungs[0])
	for i, high := range rungs[1:] {
		low := rungs[i]
		stride := math.Ceil((high.Pods - low.Pods) / rungSplits)
		for count := low.Pods; count < high.Pods; {
			next := min(count+stride, high.Pods)
			if count < f.bought && f.bought < next {
				next = f.bought
			}
			count = next
			along := (count - low.Pods) / (high.Pods - low.Pods)
			f.candidates = append(f.candidates, nowcast.Rung{Pods: count, Odds: low.Odds + along*(high.Odds-low.Odds)})
		}
	}
	return f.candidates
}

// cheapest walks down from the highest candidate, summing the load that each would leave unserved.
func (f *forecaster) cheapest(candidates []nowcast.Rung, meanLoad float64) float64 {
	price, depthWeight := f.price(meanLoad), unservedWeight/max(1, meanLoad)
	best, leastCost := candidates[len(candidates)-1].Pods, math.Inf(1)
	podsAbove, chanceAbove, unserved := best, 0.0, 0.0
	for _, candidate := range slices.Backward(candidates) {
		count, chance := candidate.Pods, candidate.Chance()
		if chance > maxChance {
			break
		}
		unserved += (chance + chanceAbove) / 2 * (podsAbove - count)
		change := max(startCost*(count-f.bought), stopCost*(f.bought-count))
		if cost := count + change + price*(chance+depthWeight*unserved); cost < leastCost {
			best, leastCost = count, cost
		}
		podsAbove, chanceAbove = count, chance
	}
	return best
}

func (f *forecaster) resize(factor float64) {
	f.orders.resize(factor)
	f.bought, f.floor = whole(f.bought*factor), whole(f.floor*factor)
	for i := range f.loads {
		f.loads[i] *= factor
	}
}

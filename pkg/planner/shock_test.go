package planner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
)

func minutely(risk float64, startup int) planner.Config {
	return planner.Config{Step: time.Minute, Startup: time.Duration(startup) * time.Minute, Risk: risk, PodCapacity: 0.75}
}

// wave returns so many minutes of a smooth daily load between 12 and 28.
func wave(minutes int, noise float64, random *rand.Rand) []float64 {
	demand := make([]float64, minutes)
	for i := range demand {
		demand[i] = (20 + 8*math.Sin(2*math.Pi*float64(i)/minutesPerDay)) * (1 + noise*random.NormFloat64())
	}
	return demand
}

// asRate averages over two minutes, as rate()[2m] does, which also makes the first reading too low.
func asRate(demand []float64) []float64 {
	readings := []float64{0.4 * demand[0]}
	for i, value := range demand[1:] {
		readings = append(readings, (demand[i]+value)/2)
	}
	return readings
}

// checkReach fails on an order or an outlook beyond limit times both
// the highest reading so far and what the latest rise would reach within the lead.
func checkReach(t *testing.T, config planner.Config, readings []float64, from int, limit float64) {
	t.Helper()
	p, lead := planner.New(config, start), float64(config.Startup/config.Step+1)
	highest, latest := 0.0, 0.0
	for i, value := range readings {
		p.Observe(value)
		rise := 0.0
		if !math.IsNaN(value) {
			highest, latest, rise = max(highest, value), value, max(0, value-latest)
		}
		if i < from {
			continue
		}
		reach := max(highest, latest+lead*rise) / config.PodCapacity
		if order, outlook := p.Plan().Replicas, slices.Max(p.Outlook(30)); float64(max(order, outlook)) > limit*reach+5 {
			t.Fatalf("%d steps in: orders %d with an outlook of up to %d, where demand could reach %.0f", i-from, order, outlook, reach)
		}
	}
}

func TestARampIsNotOvershot(t *testing.T) {
	for _, noise := range []float64{0, 0.002} {
		demand := wave(3*minutesPerDay, noise, rand.New(rand.NewPCG(1, 2)))
		for i := range 30 {
			demand = append(demand, 20+10*float64(min(i+1, 9)))
		}
		checkReach(t, minutely(0.03, 1), asRate(demand), 3*minutesPerDay, 1.4)
	}
}

func TestMissesOnARampDoNotInflateTheReactiveMargin(t *testing.T) {
	demand := wave(120, 0, rand.New(rand.NewPCG(1, 2)))
	for i := range 120 {
		demand = append(demand, 24*math.Pow(1.1, float64(min(i, 60))))
	}
	checkReach(t, minutely(0.002, 10), demand, 120, 1.6)
}

func TestNoOrderIsAbsurd(t *testing.T) {
	// Each shock gives the demand so many minutes in, from the usual demand and a size.
	shocks := []struct {
		name   string
		demand func(minute, usual, size float64) float64
	}{
		{"step", func(_, usual, size float64) float64 { return usual * size }},
		{"ramp", func(m, usual, size float64) float64 { return usual + size*min(m, 40) }},
		{"growth", func(m, usual, size float64) float64 { return usual * math.Pow(size, min(m, 10)/5) }},
		{"return from zero", func(m, usual, size float64) float64 { return usual * during(m, 0, 10*size, 0) }},
		{"return from a gap", func(m, usual, size float64) float64 { return usual * size * during(m, 0, 60, math.NaN()) }},
		{"absurd reading", func(m, usual, size float64) float64 { return usual * during(m, 0, 1, 1000*size) }},
		{"flapping", func(m, usual, size float64) float64 { return usual * size * during(math.Mod(m, 8), 0, 4, 0) }},
		{"early rush", func(m, usual, size float64) float64 { return usual * size * during(m, 30, 60, 0) }},
	}
	for seed := range 12 * len(shocks) {
		random, shock := rand.New(rand.NewPCG(uint64(seed), 7)), shocks[seed%len(shocks)]
		pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
		config := minutely(pick(0.002, 0.01, 0.03, 0.05), int(pick(0, 1, 5, 10)))
		config.PodCapacity = pick(0.1, 0.75, 4)
		from, size := int(pick(0.1, 2, 3, 3)*minutesPerDay)+random.IntN(minutesPerDay), pick(1.5, 3, 10, 30)
		demand, rush := wave(from+360, pick(0, 0.002, 0.05), random), pick(1, 1, 6)
		for i := range demand {
			if i >= from {
				demand[i] = shock.demand(float64(i-from), demand[i], size)
			} else {
				// On earlier days a rush may have come soon after this time, which an outlook expects again.
				demand[i] *= during(float64((from-i)%minutesPerDay), minutesPerDay-50, minutesPerDay-20, rush)
			}
		}
		if seed/len(shocks)%2 == 0 {
			demand = asRate(demand)
		}
		t.Run(fmt.Sprint(shock.name, " ", seed), func(t *testing.T) { checkReach(t, config, demand, from, 2.5) })
	}
}

func TestOneAbsurdReadingBuysFewPods(t *testing.T) {
	for _, days := range []int{1, 3} {
		demand := wave(days*minutesPerDay+60, 0.02, rand.New(rand.NewPCG(1, 2)))
		demand[days*minutesPerDay] = 1e9
		if got := slices.Max(replay(minutely(0.01, 1), asRate(demand)).orders()); got > 800 {
			t.Errorf("after %d days, orders %d pods for a reading that a rate shows twice", days, got)
		}
		if got := slices.Max(replay(minutely(0.01, 1), demand).orders()); got > 200 {
			t.Errorf("after %d days, orders %d pods where 38 have always been enough", days, got)
		}
	}
}

func TestPartialReadingsDoNotLowerTheOrder(t *testing.T) {
	gap := math.NaN()
	for _, minutes := range []int{3, 30, minutesPerDay, 3*minutesPerDay + 360, 8 * minutesPerDay} {
		for i, shares := range [][]float64{
			{0.6, 0.15, gap, gap, gap, 0.4, 1, 1},
			{0.6, gap, gap, 0.15, 1, 1},
			{0.85, 0.35, gap, gap, 1},
			{0.6, 0.15, gap, 0.3, 0.5, gap, 0.4, 1},
			slices.Concat([]float64{0.6, 0.15}, gaps(60), []float64{0.4, 1, 1}),
			{0, 0, 1, 1},
		} {
			demand := wave(minutes, 0.02*float64(i%2), rand.New(rand.NewPCG(1, 2)))
			r := replay(minutely(0.03, 1), demand)
			before := r.Plan().Replicas
			for step, share := range shares {
				r.feed(share * demand[minutes-1])
				// Once readings are whole again, the order may settle on what they need.
				want := before
				if share == 1 {
					want = min(before, int32(demand[minutes-1]/r.config.PodCapacity))
				}
				if order, next := r.Plan().Replicas, r.Outlook(1)[0]; order < want || next < want-1 {
					t.Errorf("after %d minutes and the shares %v, %d pods became %d and then %d", minutes, shares[:step+1], before, order, next)
					break
				}
			}
		}
	}
}

func TestALastingFallIsFollowed(t *testing.T) {
	r := replay(minutely(0.01, 1), wave(3*minutesPerDay, 0.02, rand.New(rand.NewPCG(1, 2))))
	r.feed(slices.Repeat([]float64{3}, 30)...)
	if got := r.Plan().Replicas; got > 12 {
		t.Errorf("orders %d pods half an hour after the need fell from 27 to 4", got)
	}
}

func TestALastingJumpIsServedAtAnyRisk(t *testing.T) {
	for _, risk := range []float64{0.002, 0.01, 0.05} {
		for _, factor := range []float64{2, 10, 1000} {
			for i, noise := range []float64{0, 0.002, 0.03, 0.03} {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				from := []int{3, 3, 3, 1}[i] * minutesPerDay
				demand := wave(from+60, noise, random)
				for i := from; i < len(demand); i++ {
					// It sags a little, so that no reading is a new high.
					demand[i] = 28 * factor * (1 - 0.001*float64(i-from)) * (1 + noise*random.NormFloat64())
				}
				r := replay(minutely(risk, 2), demand)
				orders, short := r.orders(), 0
				for i := from + 5; i < len(demand); i++ {
					if float64(slices.Min(orders[i-2:i+1]))*r.config.PodCapacity < demand[i] {
						short++
					}
				}
				// Noise may still pass the pods now and then.
				if allowed := int(100 * noise); short > allowed {
					t.Errorf("risk %v, %v times the peak, noise %v, after %d minutes: short in %d of 55 steps, with the orders %v", risk, factor, noise, from, short, orders[from:from+15])
				}
			}
		}
	}
}

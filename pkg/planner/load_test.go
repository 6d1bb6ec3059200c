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

func TestKeepsTheRiskWithFewPods(t *testing.T) {
	spikes := rand.New(rand.NewPCG(3, 4))
	for _, tc := range []struct {
		name      string
		curve     curve
		maxExcess float64
	}{
		{"a daily shape", daily, 1.12},
		{"a sudden daily rush", office, 1.14},
		{"quiet weekends", func(d float64) float64 { return daily(d) * during(math.Mod(d, 7), 5, 7, 0.4) }, 1.18},
		{"growth of 15% a day", func(d float64) float64 { return daily(d) * math.Pow(1.15, d) }, 1.13},
		{"a shift up", func(d float64) float64 { return daily(d) * during(d, 15.3, 99, 3) }, 1.14},
		{"a shift down", func(d float64) float64 { return daily(d) * during(d, 15.3, 99, 0.3) }, 1.16},
		{"a holiday", func(d float64) float64 { return office(d) * during(d, 15, 16, 0.3) }, 1.18},
		{"a clock change", func(d float64) float64 { return office(d + (during(d, 15, 99, 2)-1)/24) }, 1.2},
		{"rare spikes", func(d float64) float64 { return daily(d) * during(spikes.Float64(), 0, 0.003, 10) }, 1.16},
		{"nights of zero", func(d float64) float64 { return daily(d) * during(math.Mod(d, 1), 0.5, 1, 0) }, 1.18},
		{"days of zero", func(d float64) float64 { return daily(d) * during(d, 12, 17, 0) }, 1.25},
		{"daily gaps", func(d float64) float64 { return daily(d) * during(math.Mod(d, 1.1), 0, 0.05, math.NaN()) }, 1.14},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := replay(standard, record(tc.curve, 28, standard.Step)).scoreFrom(7)
			t.Logf("%+v", got)
			if got.risk > 1.25*standard.Risk || got.excess > tc.maxExcess {
				t.Errorf("got %+v, want a risk near %v and an excess of at most %v", got, standard.Risk, tc.maxExcess)
			}
		})
	}
}

func TestMoreRiskBuysFewerPods(t *testing.T) {
	demand, config, previous := record(daily, 28, standard.Step), standard, math.Inf(1)
	for _, config.Risk = range []float64{0.002, 0.01, 0.05} {
		got := replay(config, demand).scoreFrom(7)
		t.Logf("%+v", got)
		if got.risk > 1.25*config.Risk || got.risk < config.Risk/4 || got.excess >= previous {
			t.Errorf("at risk %v: got %+v, after an excess of %.3f", config.Risk, got, previous)
		}
		previous = got.excess
	}
}

func TestDoesNotChurnPods(t *testing.T) {
	flat := replay(standard, record(func(float64) float64 { return 20 }, 14, standard.Step)).scoreFrom(7)
	if flat.startsPerDay > 10 {
		t.Errorf("starts %.1f pods a day on flat, noisy load", flat.startsPerDay)
	}
	// The wave itself rises by 40 pods.
	if wave := replay(standard, record(daily, 14, standard.Step)).scoreFrom(7); wave.startsPerDay > 80 {
		t.Errorf("starts %.1f pods a day on a daily wave", wave.startsPerDay)
	}
}

func TestSteadyDemandGetsJustEnough(t *testing.T) {
	for demand, want := range map[float64]int32{0: 1, 0.4: 1, 3.5: 4, 4: 4, 99.5: 100} {
		got := replay(standard, slices.Repeat([]float64{demand}, 7*perDay)).orders()[6*perDay:]
		if slices.Min(got) != want || slices.Max(got) > want+1 {
			t.Errorf("a demand of %v gets %d to %d pods, want %d", demand, slices.Min(got), slices.Max(got), want)
		}
	}
}

func TestOrdersAheadOfAWeeklyEvent(t *testing.T) {
	event := func(d float64) float64 { return 30 * during(math.Mod(d, 7), 2.5, 2.75, 3) }
	orders := replay(standard, record(event, 17, standard.Step)).orders()
	if got := orders[16*perDay+perDay/2-2]; got < 90 {
		t.Errorf("orders %d pods one start-up before demand goes from 30 to 90", got)
	}
}

func TestServesDemandThatStaysAboveTheForecast(t *testing.T) {
	for _, factor := range []float64{1.3, 5, 1000} {
		r := replay(standard, record(daily, 10, standard.Step))
		r.feed(slices.Repeat([]float64{60 * factor}, perDay)...)
		if got := slices.Min(r.orders()[10*perDay+2:]); float64(got) < 60*factor {
			t.Errorf("orders as few as %d pods for a lasting demand of %v", got, 60*factor)
		}
	}
}

func TestAnyStepWorks(t *testing.T) {
	for step, days := range map[time.Duration]int{10 * time.Second: 4, 7 * time.Minute: 14, time.Hour: 60, day: 400} {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			config := planner.Config{Step: step, Startup: time.Minute, Risk: 0.02, PodCapacity: 1}
			r := replay(config, record(daily, days, step))
			if got := r.scoreFrom(float64(days) / 2); got.risk > 1.5*config.Risk || got.excess > 1.15 || r.Plan().Policy != planner.PolicyForecast {
				t.Errorf("got %+v under %s", got, r.Plan().Policy)
			}
		})
	}
}

func TestExtremeValues(t *testing.T) {
	demand := record(daily, 4, standard.Step)
	for _, unit := range []float64{1e-300, 1e300} {
		config, scaled := standard, slices.Clone(demand)
		config.PodCapacity = unit
		for i := range scaled {
			scaled[i] *= unit
		}
		if got := replay(config, scaled).scoreFrom(2); got.risk > 0.02 || got.excess > 1.15 {
			t.Errorf("in units of %v: got %+v", unit, got)
		}
	}

	random, r := rand.New(rand.NewPCG(5, 6)), replay(standard, demand)
	values := []float64{0, 1e-300, 1, 1e300, math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1), -1}
	for range 3 * perDay {
		r.feed(values[random.IntN(len(values))])
		r.ObserveAtLeast(values[random.IntN(len(values))])
		plan := r.Plan()
		if plan.Replicas < 1 || !(plan.Expected >= 0 && plan.Expected <= math.MaxFloat64 && plan.Upper <= math.MaxFloat64) || slices.Min(r.Outlook(3)) < 1 {
			t.Fatalf("got %+v, with the outlook %v", plan, r.Outlook(3))
		}
	}
}

func TestOneAbsurdReadingIsSoonForgotten(t *testing.T) {
	demand := record(daily, 12, standard.Step)
	demand[9*perDay] = 1e300
	if got := replay(standard, demand).scoreFrom(9.25); got.risk > 0.02 || got.excess > 1.25 {
		t.Errorf("from six hours later: got %+v", got)
	}
}

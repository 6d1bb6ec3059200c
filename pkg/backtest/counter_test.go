package backtest

import (
	"math/rand/v2"
	"testing"
)

func TestOnlyAnUnmistakableCounterIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		column  string
		steps   int
		value   func(i int) int
		counter bool
	}{
		"a counter":            {"value", 3000, func(i int) int { return 1000 + 30*i }, true},
		"with resets":          {"value", 3000, func(i int) int { return 5 + 30*(i%700) }, true},
		"a sum of counters":    {"sum(requests_total)", 600, func(i int) int { return 30*i + 30*(i%200) }, true},
		"growth with noise":    {"requests_total", 3000, func(i int) int { return 100 + i + random.IntN(5) }, false},
		"a ramp that says so":  {"Demand", 3000, func(i int) int { return 1000 + 30*i }, false},
		"a constant":           {"requests_total", 3000, func(int) int { return 7 }, false},
		"a staircase":          {"value", 3000, func(i int) int { return i / 30 }, false},
		"short bursts":         {"value", 3000, func(i int) int { return i % 10 }, false},
		"a smooth rising rate": {"rate(requests_total[1h])", 300, func(i int) int { return i }, false},
	} {
		demand := minutes(make([]float64, c.steps)...)
		for i := range demand.Values {
			demand.Values[i] = float64(c.value(i))
		}
		demand.Values[9] = gap
		if err := CheckNotCounter(demand, c.column); (err != nil) != c.counter {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

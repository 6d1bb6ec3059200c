package forecast_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bellows-autoscaler/bellows/pkg/forecast"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	day  = 24 * time.Hour
	step = 15 * time.Minute
)

// A curve is the demand without noise, so many days after the start.
type curve func(days float64) float64

func daily(days float64) float64 { return 100 + 50*math.Sin(2*math.Pi*days) }

func weekly(days float64) float64 { return daily(days) * during(math.Mod(days, 7), 5, 7, 0.4) }

// during returns factor from one day to another, and otherwise 1.
func during(days, from, to, factor float64) float64 {
	if days >= from && days < to {
		return factor
	}
	return 1
}

// record samples a curve with 5% of noise.
func record(c curve, days float64, step time.Duration) series.Series {
	random := rand.New(rand.NewPCG(1, 2))
	s := series.Gaps(time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC), step, int(days*float64(day)/float64(step)))
	for i := range s.Values {
		s.Values[i] = c(daysAt(s, i)) * (1 + 0.05*random.NormFloat64())
	}
	return s
}

func daysAt(s series.Series, i int) float64 { return float64(i) * float64(s.Step) / float64(day) }

func predict(t *testing.T, history series.Series, steps int, quantiles ...float64) []series.Series {
	t.Helper()
	got, err := forecast.Predict(history, steps, quantiles...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// medianError is the median forecast's distance from the curve, as a share of the curve.
func medianError(t *testing.T, c curve, history series.Series, horizon time.Duration) float64 {
	t.Helper()
	var off, total float64
	for i, got := range predict(t, history, int(horizon/history.Step), 0.5)[0].Values {
		want := c(daysAt(history, len(history.Values)+i))
		off, total = off+math.Abs(got-want), total+want
	}
	return off / total
}

func TestTheMedianFollows(t *testing.T) {
	for _, tc := range []struct {
		name    string
		curve   curve
		days    float64
		horizon time.Duration
		within  float64
	}{
		{"a daily shape", daily, 14, day, 0.02},
		{"a daily shape from two days", daily, 2, day, 0.05},
		{"a weekend", weekly, 26, day, 0.05},
		{"a Monday", weekly, 28, day, 0.05},
		{"a whole week", weekly, 28, 7 * day, 0.05},
		{"growth of 8% a day", func(d float64) float64 { return daily(d) * math.Pow(1.08, d) }, 14, day, 0.03},
		{"a shift up two days ago", func(d float64) float64 { return daily(d) * during(d, 12, 99, 2) }, 14, day, 0.08},
		{"a shift down two days ago", func(d float64) float64 { return daily(d) * during(d, 12, 99, 0.5) }, 14, day, 0.08},
		{"the usual after a holiday", func(d float64) float64 { return daily(d) * during(d, 12, 13, 0.3) }, 14, day, 0.04},
		{"the usual after a spike", func(d float64) float64 { return daily(d) * during(d, 13.5, 13.55, 50) }, 14, day, 0.05},
		{"a clock changed three days ago", func(d float64) float64 { return daily(d + (during(d, 11, 99, 2)-1)/24) }, 14, day, 0.04},
		{"nights of zero", func(d float64) float64 { return daily(d) * during(math.Mod(d, 1), 0.5, 1, 0) }, 14, day, 0.03},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := medianError(t, tc.curve, record(tc.curve, tc.days, step), tc.horizon); !(got <= tc.within) {
				t.Errorf("off by %.3f, want at most %v", got, tc.within)
			}
		})
	}
}

func TestGapsAreNotZeros(t *testing.T) {
	for name, missing := range map[string]func(i int) bool{
		"every other step":          func(i int) bool { return i%2 == 0 },
		"the last thirty hours":     func(i int) bool { return i >= 14*96-120 },
		"all but the last few days": func(i int) bool { return i < 10*96 },
		"a week in the middle":      func(i int) bool { return i >= 5*96 && i < 12*96 },
	} {
		t.Run(name, func(t *testing.T) {
			history := record(daily, 14, step)
			for i := range history.Values {
				if missing(i) {
					history.Values[i] = []float64{math.NaN(), math.Inf(1), -1}[i%3]
				}
			}
			if got := medianError(t, daily, history, day); !(got <= 0.05) {
				t.Errorf("off by %.3f, want at most 0.05", got)
			}
		})
	}
}

func TestAnyStepWorks(t *testing.T) {
	for _, step := range []time.Duration{10 * time.Second, 7 * time.Minute, time.Hour, day} {
		if got := medianError(t, daily, record(daily, 4, step), 2*day); !(got <= 0.06) {
			t.Errorf("at a step of %v: off by %.3f, want at most 0.06", step, got)
		}
	}
}

func TestQuantilesCoverTheirShare(t *testing.T) {
	all, quantiles := record(daily, 24, step), []float64{0.1, 0.5, 0.9}
	covered := make([]float64, len(quantiles))
	for end := 14 * 96; end < len(all.Values); end += 96 {
		for k, got := range predict(t, all.Slice(0, end), 96, quantiles...) {
			for i, bound := range got.Values {
				if all.Values[end+i] <= bound {
					covered[k] += 1.0 / 960
				}
			}
		}
	}
	for k, q := range quantiles {
		if math.Abs(covered[k]-q) > 0.04 {
			t.Errorf("quantile %v covers %.3f", q, covered[k])
		}
	}
}

func TestExtremeValuesGiveOrderedFiniteQuantiles(t *testing.T) {
	for _, size := range []float64{0, 1e-300, 1, 1e300, math.MaxFloat64 / 200} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			got := predict(t, record(func(d float64) float64 { return size * daily(d) }, 5, time.Hour), 48, 0.01, 0.5, 0.99)
			for i, median := range got[1].Values {
				low, high := got[0].Values[i], got[2].Values[i]
				if !(0 <= low && low <= median && median <= high && high <= math.MaxFloat64) || median < 40*size || median > 170*size+1e-310 {
					t.Fatalf("step %d has the quantiles %v, %v and %v", i, low, median, high)
				}
			}
		})
	}
}

func TestIsRepeatableAndLeavesTheHistoryAlone(t *testing.T) {
	history := record(weekly, 10, step)
	before := slices.Clone(history.Values)
	first := predict(t, history, 96, 0.5, 0.9)
	if diff := cmp.Diff(first, predict(t, history, 96, 0.5, 0.9)); diff != "" {
		t.Errorf("two forecasts differ:\n%s", diff)
	}
	if !slices.Equal(before, history.Values) {
		t.Error("the history changed")
	}
	if !first[0].Start.Equal(history.End()) || first[0].Step != step {
		t.Errorf("the forecast starts at %v in steps of %v", first[0].Start, first[0].Step)
	}
}

func TestRefusesWhatItCannotForecast(t *testing.T) {
	short := record(daily, 3, step)
	copy(short.Values, slices.Repeat([]float64{math.NaN()}, 2*96))
	_, err := forecast.Predict(short, 1, 0.5)
	if got, ok := errors.AsType[*forecast.ShortHistoryError](err); !ok || got.Have != day || got.Need != 2*day {
		t.Errorf("one measured day gives %v, want a ShortHistoryError", err)
	}
	for _, q := range []float64{0, 1, math.NaN()} {
		if _, err := forecast.Predict(record(daily, 3, step), 1, q); err == nil {
			t.Errorf("quantile %v is accepted", q)
		}
	}
	if _, err := forecast.Predict(record(daily, 3, step), -1, 0.5); err == nil {
		t.Error("a negative number of steps is accepted")
	}
}

func BenchmarkPredict(b *testing.B) {
	history := record(weekly, 28, time.Minute)
	for b.Loop() {
		if _, err := forecast.Predict(history, 1440, 0.5, 0.9); err != nil {
			b.Fatal(err)
		}
	}
}

package backtest

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bellows-autoscaler/bellows/pkg/forecast"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/series"
	"github.com/bellows-autoscaler/bellows/pkg/shop"
)

func shopDays(days time.Duration) series.Series {
	return shop.New(monday.Add(18*time.Hour)).History(monday, days*day, 5*time.Minute)
}

// mustBacktest also takes histories that are too short for a verdict.
func mustBacktest(t *testing.T, demand series.Series, options Options) *Result {
	t.Helper()
	result, err := compare(t.Context(), demand, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOrdersAreThePlannersWithinBounds(t *testing.T) {
	demand := shopDays(9)
	demand.Values[0], demand.Values[900] = gap, gap
	bounds := replicas.Bounds{Min: 3, Max: 9}
	result := mustBacktest(t, demand, Options{PodCapacity: 1, Risk: 0.02, Startup: new(10 * time.Minute), Bounds: bounds})

	live := planner.New(planner.Config{Step: demand.Step, Startup: 10 * time.Minute, Risk: 0.02, PodCapacity: 1}, demand.Start)
	want := bounds.Min
	for i, value := range demand.Values {
		if plan := live.Plan(); plan.Known {
			want = bounds.Clamp(plan.Replicas)
		}
		if got := result.Bellows.Orders[i]; got != want {
			t.Fatalf("step %d: ordered %d, and the planner %d", i, got, want)
		}
		live.Observe(value)
	}
}

func TestOrdersDoNotDependOnLaterSteps(t *testing.T) {
	const cut = 2000
	demand, altered := shopDays(9), shopDays(9)
	for i := cut; i < len(altered.Values); i++ {
		altered.Values[i] *= 3
	}
	before := mustBacktest(t, demand, Options{PodCapacity: 1}).Bellows.Orders
	after := mustBacktest(t, altered, Options{PodCapacity: 1}).Bellows.Orders
	if !slices.Equal(before[:cut+1], after[:cut+1]) {
		t.Error("orders changed before the demand did")
	}
	if slices.Equal(before, after) {
		t.Error("orders ignore a tripled demand")
	}
}

func TestSettings(t *testing.T) {
	demand := minutes(100, gap, 302)
	for name, test := range map[string]struct {
		options               Options
		capacity, utilization float64
	}{
		"mean demand sets a round capacity":       {Options{}, 10, 0.7},
		"a target is measured against a capacity": {Options{PodCapacity: 2, HPA: HPAOptions{Target: 1}}, 2, 0.5},
		"a target alone implies the capacity":     {Options{HPA: HPAOptions{Target: 70}}, 100, 0.7},
		"a target and its share imply it too":     {Options{HPA: HPAOptions{Target: 70, Utilization: 0.5}}, 140, 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := test.options.settle(demand)
			if err != nil || got.PodCapacity != test.capacity || got.HPA.Utilization != test.utilization {
				t.Errorf("got %+v, %v; want a capacity of %v at %v", got, err, test.capacity, test.utilization)
			}
		})
	}
	t.Run("the HPA inherits the bounds it lacks", func(t *testing.T) {
		got, err := Options{Bounds: replicas.Bounds{Min: 2, Max: 9}, HPA: HPAOptions{Bounds: replicas.Bounds{Min: 4}}}.settle(demand)
		if want := (replicas.Bounds{Min: 4, Max: 9}); err != nil || got.HPA.Bounds != want {
			t.Errorf("got %+v, %v; want %+v", got.HPA.Bounds, err, want)
		}
	})
}

func TestRefusalsNameTheCause(t *testing.T) {
	demand := minutes(1, 2, 3, 4)
	for want, test := range map[string]struct {
		demand   series.Series
		options  Options
		tooLarge bool
	}{
		"2000001 steps":      {demand: minutes(make([]float64, MaxSteps+1)...), tooLarge: true},
		"startup is 3h":      {demand, Options{Startup: new(3 * time.Hour)}, true},
		"step is 0s":         {demand: series.Series{Values: demand.Values}},
		"no measurement of":  {demand: minutes(gap, -1, math.Inf(1))},
		"0s measured after":  {demand: minutes(1, 1, gap, gap)},
		"zero throughout":    {demand: minutes(0, 0)},
		"same unit":          {demand, Options{PodCapacity: 1e-12}, false},
		"risk is NaN":        {demand, Options{Risk: math.NaN()}, false},
		"bounded by 5 and 2": {demand, Options{Bounds: replicas.Bounds{Min: 5, Max: 2}}, false},
		"target is -1":       {demand, Options{HPA: HPAOptions{Target: -1}}, false},
		"window is 2h":       {demand, Options{HPA: HPAOptions{ScaleDownWindow: new(2 * time.Hour)}}, false},
	} {
		_, err := Replicas(t.Context(), test.demand, test.options)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrTooLarge) != test.tooLarge {
			t.Errorf("got %v, want an error with %q (too large: %v)", err, want, test.tooLarge)
		}
	}
}

func TestCurveHoldsTheAskedRiskAndProgressEnds(t *testing.T) {
	var done, total int
	result := mustBacktest(t, shopDays(3), Options{Risk: 0.011, Curve: true, Progress: func(d, all int) { done, total = d, all }})

	var risks []float64
	for _, point := range result.Curve.Bellows {
		risks = append(risks, point.Risk)
	}
	if diff := cmp.Diff([]float64{0.002, 0.005, 0.011, 0.02, 0.05, 0.1}, risks); diff != "" {
		t.Fatalf("risks (-want +got):\n%s", diff)
	}
	if got := result.Curve.Bellows[2].Score; got != result.Bellows.Score {
		t.Errorf("the curve has %+v for the run that scored %+v", got, result.Bellows.Score)
	}
	if done == 0 || done != total {
		t.Errorf("progress ended at %d of %d", done, total)
	}
}

func TestCancellingStopsTheReplay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reports := 0
	_, err := Replicas(ctx, shopDays(21), Options{Progress: func(int, int) { reports++; cancel() }})
	if !errors.Is(err, context.Canceled) || reports != 1 {
		t.Errorf("got %v after %d reports, want cancellation after the first", err, reports)
	}
}

func TestForecastCoversTheHorizonInWholeSteps(t *testing.T) {
	outlook, err := Forecast(t.Context(), shopDays(9), 61*time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if !outlook.P90.Start.Equal(monday) || outlook.Horizon() != 65*time.Minute {
		t.Errorf("got %v from %v, want 65m from %v", outlook.Horizon(), outlook.P90.Start, monday)
	}
}

func TestForecastRefusals(t *testing.T) {
	seconds := series.Series{Start: monday, Step: time.Second, Values: []float64{1}}
	for _, horizon := range []time.Duration{3 * day, math.MaxInt64} {
		if _, err := Forecast(t.Context(), seconds, horizon); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a horizon of %v: got %v, want ErrTooLarge", horizon, err)
		}
	}
	_, err := Forecast(t.Context(), seconds, time.Minute)
	if _, ok := errors.AsType[*forecast.ShortHistoryError](err); !ok {
		t.Errorf("one second of history: got %v, want a ShortHistoryError", err)
	}
}

func TestTooLittleHistoryGetsNoVerdict(t *testing.T) {
	steady := func(steps int) []float64 { return slices.Repeat([]float64{3}, steps) }
	for want, demand := range map[string]series.Series{
		"spans 1m, with 0s measured":       minutes(3),
		"needs 2h there; wait":             minutes(steady(239)...),
		"needs 1d there; wait":             {Start: monday, Step: time.Hour, Values: steady(40)},
		"needs 2h there; the rest is gaps": minutes(slices.Concat(steady(9), slices.Repeat([]float64{gap}, 900), steady(9))...),
	} {
		if _, err := Replicas(t.Context(), demand, Options{}); !errors.Is(err, ErrTooShort) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrTooShort with %q", err, want)
		}
	}
	if _, err := Replicas(t.Context(), minutes(steady(240)...), Options{}); err != nil {
		t.Errorf("four hours: %v", err)
	}
}

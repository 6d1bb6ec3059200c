package backtest

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

var (
	monday   = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	gap      = math.NaN()
	noBounds = replicas.Bounds{Min: 1, Max: Unbounded}
)

func minutes(values ...float64) series.Series {
	return series.Series{Start: monday, Step: time.Minute, Values: values}
}

func newCourse(t *testing.T, demand series.Series, startup time.Duration) *Course {
	t.Helper()
	course, err := NewCourse(demand, 1, startup)
	if err != nil {
		t.Fatal(err)
	}
	return course
}

func TestPodsArePaidAtOnceAndServeAfterStartup(t *testing.T) {
	course := newCourse(t, minutes(9, 9, 9, 9, 9, 3, 3, 3, gap, 1), 2*time.Minute)
	got := course.Run([]int32{1, 1, 1, 1, 1, 3, 3, 3, 1, 5})

	if diff := cmp.Diff([]int32{1, 1, 1, 1, 1, 1, 1, 3, 1, 1}, got.Ready); diff != "" {
		t.Errorf("ready pods (-want +got):\n%s", diff)
	}
	want := Score{Pods: 3, ShortShare: 0.5, ShortTime: 2 * time.Minute, Unserved: 0.4, Starts: 6}
	if diff := cmp.Diff(want, got.Score); diff != "" {
		t.Errorf("score (-want +got):\n%s", diff)
	}
}

func TestWarmUpIsAWeekUnlessTheHistoryIsShort(t *testing.T) {
	for days, want := range map[int]time.Duration{2: day, 7: 84 * time.Hour, 8: FullWarmUp, 60: FullWarmUp} {
		demand := series.Series{Start: monday, Step: time.Hour, Values: make([]float64, 24*days)}
		if got := newCourse(t, demand, 0).WarmUp(); got != want {
			t.Errorf("%d days: warm-up is %v, want %v", days, got, want)
		}
	}
}

func TestHPAOrders(t *testing.T) {
	for name, test := range map[string]struct {
		hpa  HPA
		load []float64
		want []int32
	}{
		"follows the step before": {
			HPA{Utilization: 0.5, Bounds: noBounds}, []float64{2, 5, 1, 1}, []int32{1, 4, 10, 2},
		},
		"ignores a change within the tolerance": {
			HPA{Utilization: 1, Bounds: noBounds}, []float64{20, 21.9, 18.1, 23, 23}, []int32{1, 20, 20, 20, 23},
		},
		"scales down after the window": {
			HPA{Utilization: 1, Bounds: noBounds, ScaleDownWindow: 3 * time.Minute}, []float64{8, 2, 2, 2, 2}, []int32{1, 8, 8, 8, 2},
		},
		"holds through a gap": {
			HPA{Utilization: 1, Bounds: noBounds}, []float64{8, gap, gap, 2, 2}, []int32{1, 8, 8, 8, 2},
		},
		"stays within its bounds": {
			HPA{Utilization: 1, Bounds: replicas.Bounds{Min: 3, Max: 5}}, []float64{9, 0, 0}, []int32{3, 5, 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := newCourse(t, minutes(test.load...), 0).RunHPA(test.hpa).Orders
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("orders (-want +got):\n%s", diff)
			}
		})
	}
}

func TestTunedHPAIsWithinBudgetAndBeatsATunedTarget(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		load := rapid.SliceOfN(rapid.Float64Range(0, 50), 20, 200).Draw(rt, "load")
		budget := rapid.Float64Range(0, 0.3).Draw(rt, "budget")
		course := newCourse(t, minutes(load...), 2*time.Minute)

		tuned, err := course.TuneHPA(t.Context(), budget, noBounds)
		if err != nil {
			rt.Fatal(err)
		}
		if tuned != nil && tuned.ShortShare > budget {
			rt.Fatalf("short in %v of the time, with a budget of %v", tuned.ShortShare, budget)
		}
		for percent := 100; percent >= lowestTargetPercent; percent-- {
			plain := course.RunHPA(HPA{Utilization: float64(percent) / 100, Bounds: noBounds, ScaleDownWindow: DefaultScaleDownWindow})
			if plain.ShortShare > budget {
				continue
			}
			if tuned == nil || tuned.Pods > plain.Pods {
				rt.Fatalf("the search missed %v, which uses %v pods", plain.HPA, plain.Pods)
			}
			break
		}
	})
}

func TestSlidingMaxAgreesWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := rapid.IntRange(1, 9).Draw(t, "span")
		values := rapid.SliceOf(rapid.Int32Range(-20, 20)).Draw(t, "values")
		sliding := newSlidingMax(span)
		for i, value := range values {
			if got, want := sliding.push(value), slices.Max(values[max(0, i+1-span):i+1]); got != want {
				t.Fatalf("at %d: got %d, want %d", i, got, want)
			}
		}
	})
}

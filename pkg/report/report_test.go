package report

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// steadyResult has every scaler order ten pods throughout, so that no test depends on the planner.
func steadyResult(t *testing.T, values []float64) *backtest.Result {
	t.Helper()
	demand := series.Series{Start: monday, Step: time.Minute, Values: values}
	course, err := backtest.NewCourse(demand, 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	run := course.Run(slices.Repeat([]int32{10}, len(values)))
	return &backtest.Result{
		Demand:   demand,
		Settings: backtest.Settings{PodCapacity: 1, Risk: planner.DefaultRisk},
		WarmUp:   course.WarmUp(),
		Bellows:  run,
		Plans:    backtest.Plans{Expected: values, Upper: values},
		Present:  backtest.HPARun{Run: run},
	}
}

func render(t *testing.T, result *backtest.Result) string {
	t.Helper()
	var page strings.Builder
	if err := Backtest(&page, Source{}, result, Manifest{}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestAYearIsASmallPageThatShowsOneShortMinute(t *testing.T) {
	values := make([]float64, 365*24*60)
	for i := range values {
		values[i] = 5 + 4*math.Sin(float64(i))
	}
	values[300_001] = 100
	result := steadyResult(t, values)

	if size := len(render(t, result)); size > 200_000 {
		t.Errorf("the page has %d bytes", size)
	}
	for _, timeline := range newBacktestPage(Source{}, result, Manifest{}).Timelines {
		if top := timeline.Demand.Y[len(timeline.Demand.Y)-1]; top.Label != "100" || !strings.Contains(timeline.Demand.Layers[1].Path, "V0h1") {
			t.Errorf("%s: demand does not reach the peak of 100", timeline.Title)
		}
		if marks := strings.Count(timeline.Pods.Strips[0].Path, "M"); marks != 1 {
			t.Errorf("%s: %d marks, want one", timeline.Title, marks)
		}
	}
}

func TestOddHistoriesDrawOnlyNumbers(t *testing.T) {
	for _, values := range [][]float64{{0, 0}, {math.NaN(), 1e-300}, {1, math.NaN(), math.NaN(), 2e9}} {
		page := render(t, steadyResult(t, values))
		for _, flaw := range []string{"NaN", "Inf", "ZgotmplZ"} {
			if strings.Contains(page, flaw) {
				t.Errorf("the page for %v holds %s", values, flaw)
			}
		}
	}
}

func TestGapsAreLeftBlank(t *testing.T) {
	columns, s := []float64{10, 5, math.NaN(), 0}, newScale(0, 10)
	if got, want := linePath(columns, s), "M0 0h1V500h1M3 1000h1"; got != want {
		t.Errorf("line is %s, want %s", got, want)
	}
	if got := areaPath(columns, s); strings.Count(got, "z") != 2 {
		t.Errorf("area is %s, want two shapes", got)
	}
}

func TestAxesUseRoundLabels(t *testing.T) {
	labels := func(ticks []tick) (labels []string) {
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		return labels
	}
	if diff := cmp.Diff([]string{"0", "500k", "1M", "1.5M"}, labels(newScale(0, 1_234_567).ticks())); diff != "" {
		t.Errorf("values (-want +got):\n%s", diff)
	}
	start := monday.Add(-7 * time.Hour)
	if diff := cmp.Diff([]string{"18:00", "21:00", "Mar 2", "03:00"}, labels(timeTicks(start, start.Add(12*time.Hour)))); diff != "" {
		t.Errorf("times (-want +got):\n%s", diff)
	}
}

func TestColumnsKeepInStepWithTheDay(t *testing.T) {
	for days, want := range map[int]time.Duration{1: 2 * time.Minute, 28: time.Hour, 365: day, 1000: 2 * day} {
		if got := newWindow(series.Series{Step: time.Minute}, 0, days*24*60).columnSpan(); got != want {
			t.Errorf("%d days: columns of %v, want %v", days, got, want)
		}
	}
}

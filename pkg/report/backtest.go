package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
)

// closeUpSpan is short enough that, in steps of a minute, a start-up time can be seen.
const closeUpSpan = 12 * time.Hour

// leastCloseUpSteps widens the close-up of a history with long steps.
const leastCloseUpSteps = 96

// scalerClasses are in the order of Result.Scalers.
var scalerClasses = []string{"bellows", "present", "tuned"}

type backtestPage struct {
	*backtest.Result
	Source    Source
	Notes     []string
	Cards     []card
	Timelines []timeline
	Curve     *curve
	Manifest  Manifest
}

type card struct {
	backtest.Scaler
	Class string
	Kept  bool
}

// A timeline shows demand and pods over one window.
type timeline struct {
	Title, Caption string
	Demand, Pods   chart
}

func newBacktestPage(source Source, r *backtest.Result, manifest Manifest) backtestPage {
	page := backtestPage{Result: r, Source: source, Notes: slices.Concat(source.Notes, r.Notes), Curve: newCurve(r), Manifest: manifest}
	for i, scaler := range r.Scalers() {
		page.Cards = append(page.Cards, card{Scaler: scaler, Class: scalerClasses[i], Kept: r.Kept(scaler.Score)})
	}
	whole := newWindow(r.Demand, 0, len(r.Demand.Values))
	page.Timelines = []timeline{newTimeline("The whole history", r, whole)}
	if near := aroundPeak(r); near.to-near.from < whole.to/2 {
		page.Timelines = append(page.Timelines, newTimeline("Around the highest demand", r, near))
	}
	return page
}

func aroundPeak(r *backtest.Result) window {
	demand, first := r.Demand.Values, r.FirstScored()
	peak := first + slices.Index(demand[first:], highest(demand[first:]))
	steps := max(leastCloseUpSteps, int(closeUpSpan/r.Demand.Step))
	from := max(first, min(peak-steps/2, len(demand)-steps))
	return newWindow(r.Demand, from, min(len(demand), from+steps))
}

func newTimeline(title string, r *backtest.Result, w window) timeline {
	t := timeline{Title: title, Caption: caption(w), Demand: demandChart(r, w), Pods: podsChart(r, w)}
	if first := r.FirstScored(); first > w.from {
		t.Demand.Shade = tick{At: w.at(first), Label: "Warm-up"}
		t.Pods.Shade = t.Demand.Shade
	}
	return t
}

func caption(w window) string {
	text := fmt.Sprintf("%s to %s.", backtest.FormatTime(w.grid.Time(w.from)), backtest.FormatTime(w.grid.Time(w.to)))
	if w.stepsPerColumn > 1 {
		text += fmt.Sprintf(" Lines show the peak of each %s.", backtest.FormatDuration(w.columnSpan()))
	}
	return text
}

func demandChart(r *backtest.Result, w window) chart {
	demand, expected, upper := peaks(w, r.Demand.Values), peaks(w, r.Plans.Expected), peaks(w, r.Plans.Upper)
	s := newScale(0, highest(demand, expected, upper))
	return timeChart("Demand", w, s,
		layer{Name: "Forecast, from expected to planned for", Class: "band", Path: bandPath(expected, upper, s)},
		layer{Name: "Demand", Class: "demand", Path: linePath(demand, s)},
	)
}

func podsChart(r *backtest.Result, w window) chart {
	needed := peaks(w, r.Demand.Values)
	for i := range needed {
		needed[i] /= r.Settings.PodCapacity
	}
	scalers := r.Scalers()
	ready := make([][]float64, len(scalers))
	for i, scaler := range scalers {
		ready[i] = peaks(w, scaler.Ready)
	}
	s := newScale(0, max(highest(needed), highest(ready...)))

	c := timeChart("Ready pods", w, s, layer{Name: "Needed", Class: "needed", Path: areaPath(needed, s)})
	// Bellows comes last, so that it is drawn on top.
	for i, scaler := range slices.Backward(scalers) {
		class := scalerClasses[i]
		c.Layers = append(c.Layers, layer{Name: scaler.Name, Class: class, Path: linePath(ready[i], s), Hidden: class == "tuned"})
	}
	for _, scaler := range scalers {
		short := w.count(func(step int) bool { return step >= r.FirstScored() && r.Short(scaler.Run, step) })
		c.Strips = append(c.Strips, strip{Name: scaler.Name + " under capacity", Path: marksPath(short, w.stepsPerColumn)})
	}
	return c
}

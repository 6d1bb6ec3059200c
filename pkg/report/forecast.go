package report

import (
	"slices"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// horizonsShown is how much history leads up to the forecast, as a multiple of its horizon.
const horizonsShown = 3

type forecastPage struct {
	*backtest.Outlook
	Source        Source
	Notes         []string
	Headline      string
	Caption       string
	Recent, Whole chart
}

func newForecastPage(source Source, o *backtest.Outlook) forecastPage {
	past, future := len(o.Demand.Values), len(o.P50.Values)
	gaps := series.Gaps(o.Demand.Start, o.Demand.Step, past+future).Values
	demand := slices.Concat(o.Demand.Values, gaps[:future])
	p50, p90 := slices.Concat(gaps[:past], o.P50.Values), slices.Concat(gaps[:past], o.P90.Values)

	draw := func(title string, w window) chart {
		demand, p50, p90 := peaks(w, demand), peaks(w, p50), peaks(w, p90)
		s := newScale(0, highest(demand, p90))
		c := timeChart(title, w, s,
			layer{Name: "p50 to p90", Class: "band", Path: bandPath(p50, p90, s)},
			layer{Name: "p50", Class: "bellows", Path: linePath(p50, s)},
			layer{Name: "Demand", Class: "demand", Path: linePath(demand, s)},
		)
		c.Shade = tick{At: w.at(past), Label: "History"}
		return c
	}
	recent := newWindow(o.Demand, max(0, past-horizonsShown*future), past+future)
	peak := slices.Index(o.P50.Values, highest(o.P50.Values))
	return forecastPage{
		Outlook: o,
		Source:  source,
		Notes:   source.Notes,
		Headline: "Demand is expected to peak at " + backtest.FormatNumber(highest(o.P50.Values)) +
			" around " + backtest.FormatTime(o.P50.Time(peak)) + ".",
		Caption: caption(recent),
		Recent:  draw("Recent demand and the forecast", recent),
		Whole:   draw("The whole history", newWindow(o.Demand, 0, past+future)),
	}
}

package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
)

const (
	curveWidth = 1000
	// riskTickGap keeps labels apart, as a share of the axis.
	riskTickGap = 0.085
)

// A curve shows pods against risk, as a chart and as a table.
type curve struct {
	Chart chart
	Rows  []curveRow
}

type curveRow struct {
	Asked   bool
	Bellows backtest.Point
	Tuned   *backtest.Point
}

// A riskScale is the largest share shown. It spaces shares by their square
// roots, which spreads the small ones as a logarithm would and has a place for zero.
type riskScale float64

func (s riskScale) at(share float64) float64 {
	return math.Sqrt(share / float64(s))
}

func (s riskScale) ticks() []tick {
	ticks := []tick{{Label: "0%"}}
	for _, share := range []float64{0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1} {
		if at := s.at(share); at <= 1 && at-ticks[len(ticks)-1].At >= riskTickGap {
			ticks = append(ticks, tick{At: at, Label: backtest.FormatShare(share)})
		}
	}
	return ticks
}

func newCurve(r *backtest.Result) *curve {
	if len(r.Curve.Bellows) == 0 {
		return nil
	}
	c := &curve{Chart: curveChart(r)}
	for _, point := range r.Curve.Bellows {
		row := curveRow{Asked: point.Risk == r.Settings.Risk, Bellows: point}
		if i := slices.IndexFunc(r.Curve.Tuned, func(p backtest.Point) bool { return p.Risk == point.Risk }); i >= 0 {
			row.Tuned = &r.Curve.Tuned[i]
		}
		c.Rows = append(c.Rows, row)
	}
	return c
}

func curveChart(r *backtest.Result) chart {
	present := []backtest.Point{{Score: r.Present.Score}}
	fewest, most, riskiest := math.Inf(1), 0.0, r.Settings.Risk
	for _, p := range slices.Concat(r.Curve.Bellows, r.Curve.Tuned, present) {
		fewest, most, riskiest = min(fewest, p.Pods), max(most, p.Pods), max(riskiest, p.ShortShare)
	}
	// The margins keep the outermost dots off the frame.
	x, y := riskScale(1.15*riskiest), newScale(0.97*fewest, 1.03*most)

	c := chart{
		Title: "Mean pods, by time under capacity", Width: curveWidth, X: x.ticks(), Y: y.ticks(),
		Rule: tick{At: x.at(r.Settings.Risk), Label: "Budget"},
	}
	draw := func(name, class string, points []backtest.Point) {
		l, pen := layer{Name: name, Class: class}, 'M'
		for _, p := range points {
			l.Path += fmt.Sprintf("%c%.0f %d", pen, curveWidth*x.at(p.ShortShare), y.y(p.Pods))
			pen = 'L'
			c.Dots = append(c.Dots, dot{
				X: x.at(p.ShortShare), Y: y.at(p.Pods), Class: class,
				Title: fmt.Sprintf("%s: %.1f pods, under capacity %s of the time", name, p.Pods, backtest.FormatShare(p.ShortShare)),
			})
		}
		c.Layers = append(c.Layers, l)
	}
	draw("Best-tuned HPA", "tuned", r.Curve.Tuned)
	draw(r.Scalers()[1].Name, "present", present)
	draw("Bellows", "bellows", r.Curve.Bellows)
	return c
}

package nowcast

import "math"

const (
	maxRungs = 14
	// The ladder's first rungs are about firstRung spreads apart, and it reaches at least topRung spreads up.
	firstRung = 0.3
	topRung   = 12
	// rungBend is the number of first steps after which the spacing has doubled.
	rungBend = 4
)

// A Forecast describes the highest load in the coming window, in pods.
type Forecast struct {
	// Median is as likely to be passed as not.
	Median float64
	// Rungs ascend from about the median to beyond any recent load. There is at least one.
	Rungs []Rung
}

// A Rung is a whole number of pods with the log-odds that they fall short. The odds never rise with the pods.
type Rung struct {
	Pods, Odds float64
}

// Chance returns the probability that the pods fall short.
func (r Rung) Chance() float64 { return 1 / (1 + math.Exp(-r.Odds)) }

// ladder lays out the pod counts worth judging, in p's own storage. They are dense
// near the median, where orders mostly fall, and reach top, which a burst may repeat.
func ladder(p *prediction, top, ceiling, podSize float64) []Rung {
	above := func(by float64) float64 { return p.scale.load(p.centre.value+by) / podSize }
	median := above(0)
	low := max(1, math.Floor(median))
	high := max(min(above(topRung*p.spread.value), ceiling/podSize), 1.1*top/podSize, low+4)
	bend := rungBend * max(1, above(firstRung*p.spread.value)-median)
	growth := math.Pow(1+(high-low)/bend, 1.0/(maxRungs-1))

	rungs := p.odds.rungs[:0]
	for pods, reach := low, bend; len(rungs) < maxRungs && pods <= high+1; {
		rungs = append(rungs, Rung{Pods: pods})
		reach *= growth
		pods = max(pods+1, math.Round(low+reach-bend))
	}
	return rungs
}

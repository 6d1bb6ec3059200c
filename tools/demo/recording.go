package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
	"github.com/bellows-autoscaler/bellows/pkg/trace"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
	"github.com/bellows-autoscaler/bellows/tools/localcluster/standin"
)

const (
	// peakCores is what the top of a recorded stretch becomes: enough that a few percent are a pod.
	peakCores = 30.0
	// longestHistory is as much as Bellows reads.
	longestHistory = 28 * day
	// tieBreak is the weight of a stretch's own rise in its gain.
	tieBreak = 0.01
)

// recordedScenario moves a recording in time, and never speeds it up: a day
// that was not 24 hours long would hide its rhythm from any forecast.
func recordedScenario(name string, recording trace.Trace) (scenario, error) {
	recorded := recording.Series
	s, ok := steepestStretch(recorded)
	if !ok {
		return scenario{}, fmt.Errorf("nothing to play: the load never rises within %v that have no gap", longestLeadIn+afterRise)
	}
	unitsPerCore := s.peak / peakCores
	if unitsPerCore == 0 {
		return scenario{}, errors.New("nothing to play: the values are too small to scale")
	}

	lines := slices.Concat([]string{fmt.Sprintf("The load is recorded, in %s.", name)}, recording.Notes, []string{
		fmt.Sprintf("Stretch: the steepest lasting rise near its end, from %.4g to %.4g at %s.", s.before, s.after, s.rise.UTC().Format(time.RFC3339)),
		fmt.Sprintf("Time:    moved so that the rise comes in a few minutes, at its own speed. Each value holds for %v.", recorded.Step),
		fmt.Sprintf("Units:   %.4g in the recording is one CPU core, so that the stretch peaks at %v cores.", unitsPerCore, peakCores),
	})
	return scenario{
		description: strings.Join(lines, "\n"),
		source:      "recorded",
		history:     min(s.rise.Sub(recorded.Start), longestHistory),
		demand: func(rise time.Time) standin.Curve {
			curve := localcluster.CurveOf(recorded)
			return func(t time.Time) float64 { return curve(s.rise.Add(t.Sub(rise))) / unitsPerCore }
		},
	}, nil
}

// A stretch is the minutes of a recording around a rise.
type stretch struct {
	rise time.Time
	// before and after are the means on either side of the rise.
	before, after, peak float64
	// gain is the rise of the hour around them. Their own rise only settles near
	// ties: to choose by it would be to play the worst noise of the day.
	gain float64
}

// steepestStretch returns the greatest rise in the recording's last day, or last
// quarter if that is shorter. It looks further back only if there is none.
func steepestStretch(recorded series.Series) (best stretch, ok bool) {
	values := recorded.Values
	steps := func(d time.Duration) int { return int((d + recorded.Step - 1) / recorded.Step) }
	before, after, trend := steps(longestLeadIn), steps(afterRise), steps(30*time.Minute)
	period := max(1, min(steps(day), len(values)/4))
	last := len(values) - after
	for i := last; i >= before; i-- {
		if ok && (last-i)%period == 0 {
			break
		}
		played := values[i-before : i+after]
		s := stretch{rise: recorded.Time(i), before: mean(played[:before]), after: mean(played[before:]), peak: slices.Max(played)}
		if math.IsNaN(s.peak) || s.after <= s.before {
			continue
		}
		s.gain = mean(values[i:min(i+trend, len(values))]) - mean(values[max(0, i-trend):i]) + tieBreak*(s.after-s.before)
		if !ok || s.gain > best.gain {
			best, ok = s, true
		}
	}
	return best, ok
}

// mean leaves out gaps. It is exact for a flat load, which must not pass for a rising one.
func mean(values []float64) float64 {
	var m, n float64
	for _, v := range values {
		if !math.IsNaN(v) {
			n++
			m += (v - m) / n
		}
	}
	return m
}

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
		fmt.Sprintf("Stretch: the steepest rise near its end, from %.4g to %.4g at %s.", s.before, s.after, s.rise.UTC().Format(time.RFC3339)),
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
}

func (s stretch) gain() float64 { return s.after - s.before }

// steepestStretch returns the greatest rise in the recording's last day, or last
// quarter if that is shorter. It looks further back only if there is none.
func steepestStretch(recorded series.Series) (best stretch, ok bool) {
	steps := func(d time.Duration) int { return int((d + recorded.Step - 1) / recorded.Step) }
	before, after := steps(longestLeadIn), steps(afterRise)
	period := max(1, min(steps(day), len(recorded.Values)/4))
	last := len(recorded.Values) - after
	for i := last; i >= before; i-- {
		if ok && (last-i)%period == 0 {
			break
		}
		around := recorded.Values[i-before : i+after]
		s := stretch{rise: recorded.Time(i), before: mean(around[:before]), after: mean(around[before:]), peak: slices.Max(around)}
		if !math.IsNaN(s.peak) && s.gain() > max(best.gain(), s.peak*roundingNoise) {
			best, ok = s, true
		}
	}
	return best, ok
}

// roundingNoise keeps two means of a flat load from passing for a rise.
const roundingNoise = 1e-9

func mean(values []float64) (m float64) {
	for _, v := range values {
		m += v / float64(len(values))
	}
	return m
}

// Package series holds measurements on a regular time grid, the form in which
// history reaches the forecaster from files and from Prometheus alike.
package series

import (
	"math"
	"slices"
	"time"
)

// A Series is one quantity over time. Values[i] describes the step that begins
// at Time(i). NaN marks a gap, which is never the same as zero.
type Series struct {
	Start  time.Time
	Step   time.Duration
	Values []float64
}

// Measured reports whether value can be a load. Anything else is missing data.
func Measured(value float64) bool {
	return value >= 0 && !math.IsInf(value, 1)
}

// Gaps returns a series of n steps, none of which has been measured.
func Gaps(start time.Time, step time.Duration, n int) Series {
	return Series{Start: start, Step: step, Values: slices.Repeat([]float64{math.NaN()}, n)}
}

// Time returns the beginning of step i.
func (s Series) Time(i int) time.Time {
	return s.Start.Add(time.Duration(i) * s.Step)
}

// End returns the end of the last step.
func (s Series) End() time.Time {
	return s.Time(len(s.Values))
}

// Index returns the step that holds t, which must not be before Start.
func (s Series) Index(t time.Time) int {
	return int(t.Sub(s.Start) / s.Step)
}

// Slice returns the steps from up to but not including to. It shares their memory.
func (s Series) Slice(from, to int) Series {
	return Series{Start: s.Time(from), Step: s.Step, Values: s.Values[from:to]}
}

package forecast

import (
	"math"
	"slices"
)

// tiny keeps ratios finite when demand is zero. Values are scaled to at most 1.
const tiny = 1e-12

// A past is the history up to the moment of a forecast, with NaN for gaps.
type past struct {
	values      []float64
	stepsPerDay float64
}

// steps converts days, which need not be a whole number of steps.
func (p past) steps(days float64) int { return int(math.Round(days * p.stepsPerDay)) }

func (p past) days(steps int) float64  { return float64(steps) / p.stepsPerDay }
func (p past) wholeDays(steps int) int { return int(p.days(steps)) }

// dayLength is the number of steps in a daily shape.
func (p past) dayLength() int { return p.steps(1) }

// phase is the place in a daily shape of a step, which counts from the moment of the forecast.
func (p past) phase(step int) int {
	return min(p.dayLength()-1, max(0, step-p.steps(math.Floor(p.days(step)))))
}

// at returns the value of a step, where -1 is the latest, or NaN.
func (p past) at(step int) float64 {
	if step >= 0 || -step > len(p.values) {
		return math.NaN()
	}
	return p.values[len(p.values)+step]
}

// latest returns the last value that was measured, or 0.
func (p past) latest() float64 {
	for _, value := range slices.Backward(p.values) {
		if !math.IsNaN(value) {
			return value
		}
	}
	return 0
}

// mean returns the mean from one number of days ago to another, or NaN.
func (p past) mean(from, to float64) float64 {
	var sum, count float64
	for step := -p.steps(from); step < -p.steps(to); step++ {
		if value := p.at(step); !math.IsNaN(value) {
			sum, count = sum+value, count+1
		}
	}
	return sum / count
}

// restlessness is the mean change over half an hour, in the last day.
func (p past) restlessness() float64 {
	var sum, count float64
	for step, lag := -p.dayLength(), max(1, p.steps(1.0/48)); step < 0; step++ {
		if change := p.at(step) - p.at(step-lag); !math.IsNaN(change) {
			sum, count = sum+math.Abs(change), count+1
		}
	}
	return sum / max(1, count)
}

// medianOr sorts the values and returns their median, or fallback if there are none.
func medianOr(values []float64, fallback float64) float64 {
	if len(values) == 0 {
		return fallback
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

func appendMeasured(values []float64, value float64) []float64 {
	if math.IsNaN(value) {
		return values
	}
	return append(values, value)
}

package forecast

import "slices"

// A shape is one day of demand, beginning at the time of day of the forecast.
type shape []float64

// flatShape is the median of the last three days that were measured.
func flatShape(p past) shape {
	var values []float64
	for _, value := range slices.Backward(p.values) {
		if values = appendMeasured(values, value); len(values) == 3*p.dayLength() {
			break
		}
	}
	return slices.Repeat(shape{medianOr(values, 0)}, p.dayLength())
}

// medianShape is the median of the days so many days ago, each multiplied by its
// factor if there are factors. The fallback fills times of day that none measured;
// without one they repeat the time before.
func medianShape(p past, daysAgo []int, factors []float64, fallback shape) shape {
	starts := make([]int, len(daysAgo))
	for i, ago := range daysAgo {
		starts[i] = -p.steps(float64(ago))
	}
	s, values := make(shape, p.dayLength()), make([]float64, 0, len(starts))
	filler := p.latest()
	for phase := range s {
		values = values[:0]
		for i, start := range starts {
			value := p.at(start + phase)
			if factors != nil {
				value *= factors[i]
			}
			values = appendMeasured(values, value)
		}
		if fallback != nil {
			filler = fallback[phase]
		}
		s[phase] = medianOr(values, filler)
		filler = s[phase]
	}
	return s
}

func lastDays(n int) []int {
	days := make([]int, n)
	for i := range days {
		days[i] = i + 1
	}
	return days
}

// smoothed is the moving mean over so many minutes to either side, around the clock.
func (s shape) smoothed(minutes int) shape {
	n := len(s)
	reach := minutes * n / (24 * 60)
	if reach == 0 {
		return s
	}
	var sum float64
	for i := -reach; i <= reach; i++ {
		sum += s[(i+n)%n]
	}
	smooth := make(shape, n)
	for i := range smooth {
		smooth[i] = max(0, sum/float64(2*reach+1))
		sum += s[(i+reach+1)%n] - s[(i-reach+n)%n]
	}
	return smooth
}

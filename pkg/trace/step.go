package trace

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// usualSteps are the intervals that people configure.
var usualSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 20 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour, 6 * time.Hour, 12 * time.Hour, day,
}

// findGrid returns the grid that samples, in order and not all at one time,
// were taken on. Its first step is the nearest to the first sample.
func findGrid(samples []sample) (start time.Time, step time.Duration) {
	intervals := sortedIntervals(samples, 0)
	// A row only seconds after another, where most are far apart, is a retry.
	if echo := min(intervals[(len(intervals)-1)*3/4]/10, 5*time.Second); intervals[0] <= echo {
		intervals = sortedIntervals(samples, echo)
	}
	if step = intervals[0]; !isRegular(intervals) {
		step = typicalStep(intervals)
	}
	first, mark := samples[0].time, findMark(samples, step)
	// Rounding up from half a step keeps the first sample in the first step.
	return first.Add(step/2 - phase(first.Add(step/2), mark, step)), step
}

// sortedIntervals returns the times between samples, passing over any that comes
// within echo of the one before.
func sortedIntervals(samples []sample, echo time.Duration) []time.Duration {
	intervals := make([]time.Duration, 0, len(samples))
	before := samples[0].time
	for _, s := range samples {
		if d := s.time.Sub(before); d > echo {
			intervals, before = append(intervals, d), s.time
		}
	}
	slices.Sort(intervals)
	return intervals
}

// isRegular reports whether the shortest interval is the step: all others are
// multiples of it, and it is too common to come from a stray row.
func isRegular(sorted []time.Duration) bool {
	shortest := sorted[0]
	if shortest%time.Second != 0 || slices.ContainsFunc(sorted, func(d time.Duration) bool { return d%shortest != 0 }) {
		return false
	}
	count, _ := slices.BinarySearch(sorted, shortest+1)
	_, commonest := mode(sorted)
	return count*10 >= len(sorted) && count > 2 || count*2 > commonest
}

// typicalStep returns the centre of the lowest large cluster of intervals. It
// starts at the lower quartile, above stray rows and below missing ones.
func typicalStep(sorted []time.Duration) time.Duration {
	if commonest, count := mode(sorted); count*2 > len(sorted) && commonest%time.Second == 0 {
		return commonest
	}
	centre := sorted[len(sorted)/4]
	for range 5 {
		from, _ := slices.BinarySearch(sorted, centre/2)
		to, _ := slices.BinarySearch(sorted, centre+centre/2+1)
		centre = sorted[(from+to)/2]
	}
	for _, step := range usualSteps {
		if (centre - step).Abs() <= step/10 {
			return step
		}
	}
	return max(centre.Round(time.Second), time.Second)
}

// findMark returns an instant on the grid. The first sample will not always do:
// if it is late, half of the others fall into their neighbour's step.
func findMark(samples []sample, step time.Duration) time.Time {
	first := samples[0].time
	phases := make([]time.Duration, len(samples))
	var x, y float64
	for i, s := range samples {
		phases[i] = phase(s.time, first, step)
		sin, cos := math.Sincos(2 * math.Pi * float64(phases[i]) / float64(step))
		x, y = x+cos, y+sin
	}
	if commonest, count := mode(phases); count*2 > len(samples) {
		return first.Add(commonest)
	}
	if math.Hypot(x, y) < float64(len(samples))/4 {
		return first // The clock drifts through every phase, and none is better.
	}
	mark := first.Add(time.Duration(math.Atan2(y, x) / (2 * math.Pi) * float64(step)))
	if round := mark.Round(step); round.Sub(mark).Abs() <= step/10 {
		return round
	}
	return mark.Round(time.Second)
}

// phase returns how far t is past a step of the grid through mark.
func phase(t, mark time.Time, step time.Duration) time.Duration {
	return (t.Sub(mark)%step + step) % step
}

// mode returns the commonest value, the least among equals, and its count.
func mode[T cmp.Ordered](values []T) (commonest T, count int) {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	run := 0
	for i, v := range sorted {
		if i > 0 && v != sorted[i-1] {
			run = 0
		}
		if run++; run > count {
			commonest, count = v, run
		}
	}
	return commonest, count
}

package nowcast

import (
	"math"
	"slices"
)

// The seasons. Yesterday alone is quick to follow a changed clock or a new
// habit, and the hour catches jobs that run every 5, 15, 30 or 60 minutes.
const (
	daily = iota
	yesterday
	weekly
	hourly
	seasonCount
)

const maxCycles = 7

type seasons [seasonCount]season

// A season tells what happened at this point of its earlier cycles.
type season struct {
	period float64
	cycles int
	// known is false while no earlier cycle was measured at this point.
	known bool
	// ahead is the usual peak of the coming window, and highest the greatest.
	ahead, highest float64
	// latest is the usual load in the step just past, and fast and slow are its averages.
	latest     float64
	fast, slow average
}

func newSeasons(stepsPerDay float64) seasons {
	s := seasons{
		daily:     {period: stepsPerDay, cycles: maxCycles},
		yesterday: {period: stepsPerDay, cycles: 1},
		weekly:    {period: 7 * stepsPerDay, cycles: 2},
		hourly:    {period: max(1, stepsPerDay/24), cycles: maxCycles},
	}
	for i := range s {
		s[i].fast, s[i].slow = newAverage(3), newAverage(20)
	}
	return s
}

func (ss *seasons) look(h *history, window int, level float64) {
	for i := range ss {
		ss[i].look(h, window, level)
	}
}

func (ss *seasons) skip() {
	for i := range ss {
		ss[i].fast.skip()
		ss[i].slow.skip()
	}
}

func (s *season) look(h *history, window int, level float64) {
	aheads, latests := make([]float64, 0, maxCycles), make([]float64, 0, maxCycles)
	for cycle := range s.cycles {
		then := s.earlier(h.now, cycle)
		if ahead, latest := h.peak(then, then+window), h.peak(then-1, then); ahead != missing && latest != missing {
			aheads, latests = append(aheads, ahead), append(latests, latest)
		}
	}
	s.ahead, s.highest, s.latest = level, level, level
	if s.known = len(aheads) > 0; s.known {
		s.ahead, s.highest, s.latest = usual(aheads), slices.Max(aheads), usual(latests)
	}
	s.fast.add(s.latest)
	s.slow.add(s.latest)
}

// earlier returns the step that matches the given one in a past cycle, the last being cycle 0.
func (s *season) earlier(step, cycle int) int {
	return step - int(math.Round(float64(cycle+1)*s.period))
}

// usual sorts the values and returns their median, blended with its neighbours where there are enough.
func usual(values []float64) float64 {
	slices.Sort(values)
	low, high := (len(values)-1)/2, len(values)/2
	if len(values) < 5 {
		return (values[low] + values[high]) / 2
	}
	return (values[low] + values[low+1] + values[high-1] + values[high]) / 4
}

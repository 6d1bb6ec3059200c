package nowcast

import (
	"math"
	"slices"
)

const (
	// A surge at least doubles the load of half an hour before, on three days or more.
	surgeFactor  = 2
	surgeDays    = 3
	surgeAgoMin  = 30
	surgeBaseMin = 10
	// surgeLikeness is the most by which the days' factors may differ, the two extremes aside.
	surgeLikeness = 1.25
	// surgeBlurMin covers the minutes by which smoothed metrics show a surge late.
	surgeBlurMin = 3
	// surgeMargin covers the difference between one day's surge and the next.
	surgeMargin = 1.08
)

// Trend returns the factor by which, on a usual day, the peak of the window that
// begins at one step differs from that at another. Steps count from the coming one.
func (m *Model) Trend(from, to int) float64 {
	before, after := m.habit(from), m.habit(to)
	if before == missing || after == missing {
		return 1
	}
	cushion := m.Mean()/10 + 0.1
	return (after + cushion) / (before + cushion)
}

func (m *Model) habit(ahead int) float64 {
	peaks := make([]float64, 0, maxCycles)
	for cycle := range maxCycles {
		then := m.seasons[daily].earlier(m.history.now+ahead, cycle)
		if peak := m.history.peak(then, then+m.window); peak != missing {
			peaks = append(peaks, peak)
		}
	}
	if len(peaks) == 0 {
		return missing
	}
	return usual(peaks)
}

// Surge returns the full height of a surge that comes day after day in the
// window that begins ahead steps after the coming one, or 0 if there is none.
func (m *Model) Surge(ahead int) float64 {
	minutes := func(n float64) int { return int(n * m.stepsPerDay / (24 * 60)) }
	ago, span, reach := minutes(surgeAgoMin), minutes(surgeBaseMin), m.window+minutes(surgeBlurMin)
	base := func(step int) float64 { return m.history.peak(step-ago-span, step-ago) }
	cushion := m.Mean()/10 + 0.1

	factors, highest, calm := make([]float64, 0, maxCycles), 0.0, 0
	for cycle := range maxCycles {
		then := m.seasons[daily].earlier(m.history.now, cycle)
		before, peak := base(then), m.history.peak(then+ahead, then+ahead+reach)
		if before == missing || peak == missing {
			continue
		}
		factor := (peak + cushion) / (before + cushion)
		if factor < surgeFactor {
			if calm++; calm > 1 {
				return 0
			}
		}
		factors, highest = append(factors, factor), math.Max(highest, peak)
	}
	if len(factors) < surgeDays {
		return 0
	}
	slices.Sort(factors)
	low, high := factors[1], factors[len(factors)-2]
	if high > surgeLikeness*low {
		return 0
	}
	today := base(m.history.now)
	if today == missing {
		return highest
	}
	// The cap keeps a stray spike half an hour ago from being multiplied.
	return min(surgeMargin*high*(today+cushion)-cushion, surgeFactor*highest)
}

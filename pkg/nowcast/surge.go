package nowcast

import "slices"

const (
	// A surge at least doubles the peak of baseMinutes that ended leadMinutes before.
	surgeFactor              = 2
	baseMinutes, leadMinutes = 10, 30
	// It has come on this many days, or in this many weeks.
	surgeDays, surgeWeeks = 3, 2
	// surgeLikeness is the most by which its factor may vary.
	surgeLikeness = 1.25
	// blurMinutes covers the time by which smoothed metrics show a surge late.
	blurMinutes = 3
	// surgeMargin covers the difference between one surge and the next.
	surgeMargin = 1.08
)

// Surge returns the full height of a surge that comes every day or every week, in the window
// that begins ahead steps after the coming one, or 0 if there is none. Odds alone would
// give up the first minutes of a brief surge, as they are few and their pods are many.
func (m *Model) Surge(ahead int) float64 {
	return max(m.surge(&m.seasons[daily], surgeDays, ahead), m.surge(&m.seasons[weekly], surgeWeeks, ahead))
}

func (m *Model) surge(s *season, needed, ahead int) float64 {
	minutes := func(n float64) int { return int(n * m.stepsPerDay / (24 * 60)) }
	lead, reach := minutes(leadMinutes), m.window+minutes(blurMinutes)
	base := func(step int) float64 { return m.history.peak(step-lead-max(1, minutes(baseMinutes)), step-lead) }

	factors, highest := make([]float64, 0, maxCycles), 0.0
	for cycle := range s.cycles {
		then := s.earlier(m.history.now, cycle)
		if before, peak := base(then), m.history.peak(then+ahead, then+ahead+reach); before != missing && peak != missing {
			factors, highest = append(factors, (peak+m.cushion())/(before+m.cushion())), max(highest, peak)
		}
	}
	if len(factors) < needed {
		return 0
	}
	slices.Sort(factors)
	if len(factors) > surgeDays {
		factors = factors[1 : len(factors)-1] // one odd day either way does not break a habit
	}
	low, high := factors[0], factors[len(factors)-1]
	if low < surgeFactor || high > surgeLikeness*low {
		return 0
	}
	today := base(m.history.now)
	if today == missing {
		return highest
	}
	// The cap keeps a stray spike half an hour ago from being multiplied.
	return min(surgeMargin*high*(today+m.cushion())-m.cushion(), surgeFactor*highest)
}

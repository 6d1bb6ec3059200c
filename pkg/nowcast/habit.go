package nowcast

// Trend returns the factor by which, on a usual day, the peak of the window that
// begins at one step differs from that at another. Steps count from the coming one.
func (m *Model) Trend(from, to int) float64 {
	before, after := m.habit(from), m.habit(to)
	if before == missing || after == missing {
		return 1
	}
	return (after + m.cushion()) / (before + m.cushion())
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

// cushion is added to both sides of a ratio between days, so that ratios near zero stay modest.
func (m *Model) cushion() float64 { return m.Mean()/10 + 0.1 }

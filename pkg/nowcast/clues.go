package nowcast

const (
	shortPeakSteps = 15
	longPeakSteps  = 60
)

// clues are what the regressions see of the past, on the ratio scale of the moment.
type clues struct {
	latest, previous, mean float64
	// levels are the recent averages beyond the first, which is zero on this scale.
	levels                          [3]float64
	jitter                          [3]float64
	windowPeak, shortPeak, longPeak float64
	seasons                         [seasonCount]seasonClues
}

// seasonClues are all zero for a season that is not known.
type seasonClues struct {
	ahead, highest float64
	// The rises are from the season's own recent past to ahead, so they hold on a day of another level.
	rise, riseFromLatest, riseFromSlow float64
}

func (m *Model) gather(scale ratioScale) clues {
	c := clues{
		latest:     scale.of(m.history.latest),
		previous:   scale.of(m.recent.previous),
		mean:       scale.of(m.Mean()),
		windowPeak: scale.of(m.history.recentPeak(max(3, m.window))),
		shortPeak:  scale.of(m.history.recentPeak(shortPeakSteps)),
		longPeak:   scale.of(m.history.recentPeak(longPeakSteps)),
	}
	for i := range c.levels {
		c.levels[i], c.jitter[i] = scale.of(m.recent.levels[i+1].value), m.recent.jitter[i].value
	}
	for i := range m.seasons {
		if s := &m.seasons[i]; s.known {
			ahead := scale.of(s.ahead)
			c.seasons[i] = seasonClues{
				ahead:          ahead,
				highest:        scale.of(s.highest),
				rise:           ahead - scale.of(s.fast.value),
				riseFromLatest: ahead - scale.of(s.latest),
				riseFromSlow:   ahead - scale.of(s.slow.value),
			}
		}
	}
	return c
}

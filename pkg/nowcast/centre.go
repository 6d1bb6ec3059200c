package nowcast

import "math"

const (
	centreInputs = 14 + 4*seasonCount
	centreRidge  = 1.5
	// outlierSpreads is the miss beyond which a spike pulls no harder (Huber's loss).
	outlierSpreads = 2
	maxLogRatio    = 10
)

// centre predicts the typical peak of the window, on the ratio scale.
type centre struct {
	fit regression
	// bias is the mean of the latest misses.
	bias average
}

type centreGuess struct {
	inputs [centreInputs]float64
	value  float64
}

func newCentre() centre {
	// Before it has learned, it stays between the latest reading and the level.
	prior := [centreInputs]float64{1: 0.5}
	return centre{fit: newRegression(prior[:], centreRidge), bias: newAverage(30)}
}

func (m *centre) predict(c *clues) (g centreGuess) {
	inputs := append(g.inputs[:0],
		0.1, c.latest, max(0, c.latest), c.previous, c.levels[0], c.levels[1], c.levels[2],
		c.windowPeak, c.shortPeak, c.longPeak, c.jitter[1], c.jitter[2], m.bias.value, max(0, c.seasons[daily].rise))
	for _, s := range c.seasons {
		inputs = append(inputs, s.ahead, s.rise, s.riseFromLatest, s.riseFromSlow)
	}
	g.value = clamp(m.fit.predict(inputs), maxLogRatio)
	return g
}

func (m *centre) learn(p *prediction, miss, weight float64) {
	m.bias.add(miss)
	m.fit.add(p.centre.inputs[:], p.centre.value+miss, weight/max(outlierSpreads*p.spread.value, math.Abs(miss)))
}

func clamp(x, limit float64) float64 { return max(-limit, min(limit, x)) }

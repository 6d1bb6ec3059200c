package nowcast

import "math"

const (
	spreadInputs = 13
	spreadRidge  = 5
	// minSpread keeps a perfectly steady load from promising certainty.
	minSpread   = 0.003
	firstSpread = 0.2
	// maxSurprise limits what one miss can teach, in spreads.
	maxSurprise  = 4
	maxLogSpread = 4
)

// spread predicts the size of the centre's miss, as a multiple of the usual one.
type spread struct {
	fit               regression
	fast, slow, usual average
	bySlot            []average
}

type spreadGuess struct {
	inputs             [spreadInputs]float64
	logMultiple, value float64
}

func newSpread(stepsPerDay float64) spread {
	// Before it has learned, it follows the latest misses.
	prior := [spreadInputs]float64{1: 0.3, 2: 0.3}
	m := spread{
		fit:    newRegression(prior[:], spreadRidge),
		fast:   newAverage(15),
		slow:   newAverage(50),
		usual:  newAverage(max(200, stepsPerDay)),
		bySlot: make([]average, slotsPerDay(stepsPerDay)),
	}
	m.usual.add(firstSpread)
	for i := range m.bySlot {
		m.bySlot[i] = newAverage(5 * stepsPerDay / float64(len(m.bySlot)))
	}
	return m
}

func (m *spread) predict(c *clues, p *prediction) (g spreadGuess) {
	usual := m.usual.value + minSpread
	size := func(x float64) float64 { return math.Log((x + minSpread) / usual) }
	past := func(a average) float64 {
		if a.weight == 0 {
			return 0
		}
		return size(a.value)
	}
	// Where the sources disagree, the centre is less sure.
	apart := func(a, b float64) float64 { return math.Log(1 + math.Abs(a-b)/usual) }
	days, hours, centre := c.seasons[daily], c.seasons[hourly], p.centre.value

	g.inputs = [...]float64{
		1, past(m.fast), past(m.slow), past(m.bySlot[p.slot]),
		size(c.jitter[0]), size(c.jitter[1]), size(c.jitter[2]), centre - c.mean,
		apart(days.highest, days.ahead), apart(hours.highest, hours.ahead), apart(days.rise, 0),
		apart(centre, c.latest), apart(centre, days.ahead),
	}
	g.logMultiple = clamp(m.fit.predict(g.inputs[:]), maxLogSpread)
	g.value = usual * math.Exp(g.logMultiple)
	return g
}

// learn takes a scoring step of a gamma regression with a logarithmic link.
func (m *spread) learn(p *prediction, miss, weight float64) {
	miss = math.Abs(miss)
	surprise := min(maxSurprise, (miss+minSpread)/p.spread.value)
	m.fit.add(p.spread.inputs[:], p.spread.logMultiple+surprise-1, weight)
	m.fast.add(miss)
	m.slow.add(miss)
	m.usual.add(miss)
	m.bySlot[p.slot].add(miss)
}

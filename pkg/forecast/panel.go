package forecast

import "math"

const (
	// panelDays is the furthest that a panel looks back: three weeks and a day.
	panelDays = 22
	// trendDays are the days from which growth and the level-free shape are taken.
	trendDays = 10
	// Each shape is offered as it is, and smoothed by these minutes.
	lightSmoothing, heavySmoothing = 10, 45
	// A departure from the shape has half faded after these hours, in the panel's two views of it.
	passingHours, lastingHours = 2, 12
	// maxGrowthDays is the furthest that growth is carried forward.
	maxGrowthDays = 7
	// levelSamples is about the most readings that a level is taken from.
	levelSamples = 100
	levelCount   = 6
)

// A panel holds the simple forecasts that can be made at one moment: every shape at every level.
type panel struct {
	past    past
	members []member
	// cushion is added to both sides of a ratio, so that ratios near zero stay modest.
	cushion float64
	// growth is the logarithm of the daily factor.
	growth       float64
	restlessness float64
}

// A member is a shape with the ratios of demand to it over the last day, three hours and quarter hour.
type member struct {
	shape              shape
	day, hours, latest float64
}

// An opinion is what a panel says about one step.
type opinion struct {
	guesses []float64
	// step counts from the start of the past, and daysAhead from its end.
	step                    int
	daysAhead, restlessness float64
}

// newPanel returns the panel for the day that begins so many days, less than a week, after the past ends.
func newPanel(p past, daysAhead int) *panel {
	flat := flatShape(p)
	dayMeans := make([]float64, trendDays)
	for i := range dayMeans {
		dayMeans[i] = p.mean(float64(i+1), float64(i))
	}
	level := p.mean(7, 0)
	if math.IsNaN(level) {
		level = flat[0]
	}
	pl := &panel{past: p, cushion: level/10 + tiny, restlessness: p.restlessness()}
	pl.growth = growth(dayMeans, pl.cushion)
	toLevel := make([]float64, trendDays)
	for i, mean := range dayMeans {
		toLevel[i] = (level + pl.cushion) / (mean + pl.cushion)
	}

	fortnight := medianShape(p, lastDays(14), nil, nil)
	week := medianShape(p, lastDays(7), nil, fortnight)
	pl.members = append(pl.members, pl.measure(flat, flat))
	for _, s := range []shape{
		medianShape(p, lastDays(1), nil, week),
		medianShape(p, lastDays(3), nil, week),
		week,
		fortnight,
		medianShape(p, lastDays(trendDays), toLevel, week),
	} {
		pl.seat(s, s)
	}
	// A weekday's level is measured against the weekday just past, not against itself.
	sameWeekday := []int{7 - daysAhead, 14 - daysAhead, 21 - daysAhead}
	pl.seat(medianShape(p, sameWeekday, nil, week), medianShape(p, []int{8, 15, panelDays}, nil, week))
	return pl
}

// seat adds a shape at each degree of smoothing. lastDay is what it would have said of the last day.
func (pl *panel) seat(s, lastDay shape) {
	m := pl.measure(s, lastDay.smoothed(lightSmoothing))
	for _, minutes := range []int{0, lightSmoothing, heavySmoothing} {
		m.shape = s.smoothed(minutes)
		pl.members = append(pl.members, m)
	}
}

func (pl *panel) measure(s, lastDay shape) member {
	ratio := func(steps int) float64 {
		var ratios []float64
		for ago := 1; ago <= max(1, steps); ago += 1 + steps/levelSamples {
			ratios = appendMeasured(ratios, (pl.past.at(-ago)+pl.cushion)/(lastDay[len(lastDay)-ago]+pl.cushion))
		}
		return medianOr(ratios, 1)
	}
	return member{shape: s, day: ratio(len(s)), hours: ratio(len(s) / 8), latest: ratio(len(s) / 96)}
}

// ask returns every member's guess, at every level, for the step so many after the past.
func (pl *panel) ask(ahead int) opinion {
	days, phase := pl.past.days(ahead+1), pl.past.phase(ahead)
	passing, lasting := 1/(1+24*days/passingHours), 1/(1+24*days/lastingHours)
	grown := math.Exp(pl.growth * min(maxGrowthDays, math.Ceil(days)))
	guesses := make([]float64, 0, levelCount*len(pl.members))
	for _, m := range pl.members {
		for _, level := range [levelCount]float64{
			1, m.day, m.hours, m.day * grown,
			1 + passing*(m.latest-1), m.day + lasting*(m.latest-m.day),
		} {
			guesses = append(guesses, max(0, (m.shape[phase]+pl.cushion)*level-pl.cushion))
		}
	}
	return opinion{guesses: guesses, step: len(pl.past.values) + ahead, daysAhead: days, restlessness: pl.restlessness}
}

// growth is the Theil-Sen slope of the logarithms of the daily means, which come latest first.
func growth(dayMeans []float64, cushion float64) float64 {
	var slopes []float64
	for i, later := range dayMeans {
		for apart, earlier := range dayMeans[i+1:] {
			slopes = appendMeasured(slopes, math.Log((later+cushion)/(earlier+cushion))/float64(apart+1))
		}
	}
	if len(slopes) < 3 {
		return 0
	}
	return medianOr(slopes, 0)
}

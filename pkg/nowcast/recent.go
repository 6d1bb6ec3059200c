package nowcast

import "math"

// An average forgets exponentially. It starts at its first value, and after a gap it starts over in part.
type average struct {
	value, weight, keep float64
}

func newAverage(steps float64) average { return average{keep: 1 - 1/steps} }

func (a *average) add(x float64) {
	a.weight = a.weight*a.keep + 1
	a.value += (x - a.value) / a.weight
}

func (a *average) skip() { a.weight *= a.keep }

// A ratioScale measures a load as the logarithm of its ratio to the present level.
type ratioScale struct {
	// cushion is added to both, so that zero has a logarithm and noise near zero looks small.
	cushion float64
	level   float64
}

func newRatioScale(level, mean float64) ratioScale {
	cushion := mean/2 + 0.1
	return ratioScale{cushion: cushion, level: level + cushion}
}

func (s ratioScale) of(load float64) float64    { return math.Log((load + s.cushion) / s.level) }
func (s ratioScale) load(ratio float64) float64 { return max(0, math.Exp(ratio)*s.level-s.cushion) }

// recent sums up the latest loads, over spans from short to long.
type recent struct {
	// previous is the load before the latest.
	previous float64
	levels   [4]average
	// jitter is the size of the change from one reading to the next.
	jitter [3]average
	mean   average
	// top is the highest load, fading by a tenth a day.
	top, topKeep float64
	// familiar follows top about an hour late, which is how long a new height takes to learn.
	familiar average
}

func newRecent(stepsPerDay float64) recent {
	return recent{
		levels:   [...]average{newAverage(3), newAverage(10), newAverage(40), newAverage(240)},
		jitter:   [...]average{newAverage(4), newAverage(20), newAverage(120)},
		mean:     newAverage(4 * stepsPerDay),
		topKeep:  1 - 0.1/stepsPerDay,
		familiar: newAverage(max(12, stepsPerDay/24)),
	}
}

func (r *recent) level() float64 { return r.levels[0].value }

func (r *recent) add(load, previous float64) {
	if r.mean.weight == 0 {
		previous = load
	}
	r.previous = previous
	r.mean.add(load)
	r.top = max(load, r.top*r.topKeep)
	r.familiar.add(r.top)
	for i := range r.levels {
		r.levels[i].add(load)
	}
	change := math.Abs(newRatioScale(previous, r.mean.value).of(load))
	for i := range r.jitter {
		r.jitter[i].add(change)
	}
}

func (r *recent) skip() {
	for i := range r.levels {
		r.levels[i].skip()
	}
}

// Package nowcast gives the chance that a workload's load will pass each
// number of pods within the next few steps. It learns from every reading, in
// constant time and memory, and needs no training beforehand.
//
// Three small regressions work in a row. The first predicts the centre of the
// coming peak, the second its spread, and the third weighs the odds that
// several plain counts of past peaks give for each number of pods. That last
// stage is logistic mixing, as in the PAQ compressors, with Newton steps in
// place of gradient steps so that it learns from few misses.
//
// Loads are measured in pods' worth, and are compared as logarithms of ratios,
// so what is learned outlives growth and shifts of level. Start at Model.
package nowcast

import (
	"math"
	"time"
)

const (
	day = 24 * time.Hour
	// memoryDays is how long the regressions and the counts take to forget.
	memoryDays = 14
	// Refits come every half hour, and at most maxRefitSteps apart.
	refitsPerDay  = 48
	maxRefitSteps = 16
	// A reading counts as at most maxLeap times the recent top, or times smallLoad. An absurd
	// one would otherwise spoil the averages for weeks, and a true leap takes only a few steps.
	maxLeap, smallLoad = 4, 20
	// A forecast may pass the recent top, or what the latest rise leads to, by the
	// factor reachMargin. None goes beyond maxReach times the recent top.
	reachMargin, maxReach = 1.3, 2
	// A load is novel from this many times the top of an hour ago.
	novelFactor = 1.25
)

// A Model follows one workload. It is not safe for concurrent use.
type Model struct {
	stepsPerDay float64
	window      int
	history     history
	recent      recent
	seasons     seasons
	centre      centre
	spread      spread
	mixer       mixer
	// pending holds the predictions whose windows are still open, by step modulo window.
	pending []prediction
	// exactSince is the step after the last reading that was only a lower bound.
	exactSince int
}

// A prediction keeps its inputs until the peak that it is about is known.
type prediction struct {
	open   bool
	scale  ratioScale
	slot   int
	centre centreGuess
	spread spreadGuess
	odds   oddsGuess
}

// New returns a model of the highest load in the next window steps.
func New(step time.Duration, window int) *Model {
	stepsPerDay := max(1, float64(day)/float64(step))
	return &Model{
		stepsPerDay: stepsPerDay,
		window:      window,
		history:     newHistory(stepsPerDay),
		recent:      newRecent(stepsPerDay),
		seasons:     newSeasons(stepsPerDay),
		centre:      newCentre(),
		spread:      newSpread(stepsPerDay),
		mixer:       newMixer(stepsPerDay, window),
		pending:     make([]prediction, window),
	}
}

// Observe records the next step's load, from 0 to math.MaxInt32, and returns
// the forecast for the window that follows, for pods that each serve podSize.
// The forecast is valid until the next call.
func (m *Model) Observe(load, podSize float64) Forecast {
	load = m.Plausible(load)
	m.recent.add(load, m.history.latest)
	p := m.advance(load)
	m.seasons.look(&m.history, m.window, m.recent.level())
	m.predict(p, podSize)
	return Forecast{Median: p.scale.load(p.centre.value) / podSize, Rungs: p.odds.rungs}
}

// ObserveAtLeast is Observe for a load that may have been higher. No error is learned from it.
func (m *Model) ObserveAtLeast(load, podSize float64) Forecast {
	m.exactSince = m.history.now + 1
	return m.Observe(load, podSize)
}

// Skip records a step without a reading.
func (m *Model) Skip() {
	m.recent.skip()
	m.seasons.skip()
	m.advance(missing)
}

// Mean returns the mean load of the last few days.
func (m *Model) Mean() float64 { return m.recent.mean.value }

// Plausible returns as much of a load as one reading can vouch for.
func (m *Model) Plausible(load float64) float64 {
	if m.recent.mean.weight == 0 {
		return load
	}
	return min(load, maxLeap*max(m.recent.top, smallLoad))
}

// Novel reports whether a load is so far above what the model has learned from that its odds mean little.
func (m *Model) Novel(load float64) bool { return load > novelFactor*m.recent.familiar.value }

// Ceiling returns the highest load that the past or the present trend gives a reason to plan for.
func (m *Model) Ceiling() float64 {
	latest := m.history.latest
	trend := latest + float64(m.window)*(latest-m.recent.previous)
	return min(maxReach*m.recent.top, reachMargin*max(m.recent.top, trend))
}

// advance ends a step, learns from the window that closes with it, and returns that window's place for reuse.
func (m *Model) advance(load float64) *prediction {
	m.history.add(load)
	now := m.history.now
	p := &m.pending[now%m.window]
	if peak := m.history.recentPeak(m.window); p.open && peak != missing && m.exactSince <= now-m.window {
		m.learn(p, peak)
	}
	p.open = false
	if every := max(1, min(maxRefitSteps, int(m.stepsPerDay/refitsPerDay))); now%every == 0 && load != missing {
		keep := 1 - float64(every)/memorySteps(m.stepsPerDay)
		m.centre.fit.solve(keep)
		m.spread.fit.solve(keep)
		m.mixer.fit.solve(keep)
	}
	return p
}

func (m *Model) predict(p *prediction, podSize float64) {
	p.open = true
	p.scale = newRatioScale(m.recent.level(), m.Mean())
	p.slot = int(math.Mod(float64(m.history.now+m.window/2)/m.stepsPerDay, 1) * float64(slotsPerDay(m.stepsPerDay)))
	clues := m.gather(p.scale)
	// Regressions extrapolate wildly from what they have never seen, such as a first surge.
	ceiling := m.Ceiling()
	p.centre = m.centre.predict(&clues)
	p.centre.value = min(p.centre.value, p.scale.of(ceiling))
	p.spread = m.spread.predict(&clues, p)
	m.mixer.predict(&clues, p, ladder(p, m.recent.top, ceiling, podSize), podSize)
}

func (m *Model) learn(p *prediction, peak float64) {
	// Windows overlap, so each one is only part of an independent observation.
	weight := 1 / float64(m.window)
	miss := p.scale.of(peak) - p.centre.value
	m.centre.learn(p, miss, weight)
	m.spread.learn(p, miss, weight)
	m.mixer.learn(p, peak, m.history.latest, weight)
}

// memorySteps is memoryDays in steps, or more where that would be too few to learn from.
func memorySteps(stepsPerDay float64) float64 { return memoryDays * max(stepsPerDay, 100) }

// slotsPerDay divides the day into half hours, or into longer slots of at least three steps.
func slotsPerDay(stepsPerDay float64) int { return max(1, min(48, int(stepsPerDay/3))) }

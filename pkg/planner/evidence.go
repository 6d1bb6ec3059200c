package planner

import "time"

const (
	// doubtSpan is how long a failed scrape or a wrong sample distorts a rate.
	doubtSpan = 2 * time.Minute
	// A reading below dipShare of an earlier level may be partial.
	dipShare = 0.9
	// gapSpans is the look back around a gap, in doubtSpans, as both of its edges are partial and scrapes may fail again.
	gapSpans = 3
)

// evidence keeps the last few readings, so that no extreme one is acted on before it has lasted.
type evidence struct {
	// patience is the number of readings that may be wrong in a row. Longer steps average them away.
	patience int
	// past is newest first, and leaves gaps out.
	past     []sighting
	sinceGap int
}

// A sighting is a load and the order chosen on it. That is the order before any hold, so no hold renews itself.
type sighting struct {
	load, order float64
}

func newEvidence(config Config) evidence {
	patience := int(doubtSpan / config.Step)
	return evidence{patience: patience, past: make([]sighting, max(2, gapSpans*patience)+1)}
}

func (e *evidence) add(load, order float64) {
	copy(e.past[1:], e.past)
	e.past[0] = sighting{load, order}
	e.sinceGap++
}

// lasting returns the part of a new load that has been there for too long to be a wrong reading.
func (e *evidence) lasting(load float64) float64 {
	for _, s := range e.past[:max(1, e.patience)] {
		load = min(load, s.load)
	}
	return load
}

// beforeDip returns the order from before a new load dipped, or 0 if it did not or the dip has lasted.
func (e *evidence) beforeDip(load float64) float64 {
	if e.sinceGap < max(1, e.patience) {
		return e.orderAbove(load/dipShare, len(e.past)-1)
	}
	return e.orderAbove(load/dipShare, e.patience)
}

// gap records a missing reading, and returns the order from before the readings that fell on the way into it, or 0.
func (e *evidence) gap() float64 {
	e.sinceGap = 0
	return e.orderAbove(e.past[0].load, max(1, e.patience)+1)
}

// orderAbove returns the highest order that one of the last readings got at a level above load.
// A level takes two readings, or else the end of each spike would count as a dip.
func (e *evidence) orderAbove(load float64, readings int) (order float64) {
	for i, s := range e.past[:readings] {
		if min(s.load, e.past[i+1].load) > load {
			order = max(order, s.order)
		}
	}
	return order
}

func (e *evidence) resize(factor float64) {
	for i, s := range e.past {
		e.past[i] = sighting{s.load * factor, whole(s.order * factor)}
	}
}

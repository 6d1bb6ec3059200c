package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The width is fitted to this quantile, and other quantiles are multiples of it.
	fittedQuantile = 0.9
	bandRounds     = 25
	bandRate       = 4
	// maxMiss keeps one spike from widening its hour for weeks, in mean misses.
	maxMiss = 8
	// overshoot is the weight of a forecast that was too high, where an hour's risk is judged.
	overshoot = 0.3
	// The width follows the misses at each reach to this power, and beyond a day grows as this power of the days.
	reachPower, daysPower = 0.7, 0.25
)

// signs are the things that may warn of a wide miss. The width is a weighted sum of them.
type signs [5]float64

// A band tells how far demand may lie from the median.
type band struct {
	past    past
	byHour  [24]meanOf
	byReach [reachCount]meanOf
	overall meanOf
	weights signs
	// misses are in widths, and ascend.
	misses []miss
}

type miss struct {
	size, weight float64
	signs        signs
}

type meanOf struct{ sum, weight float64 }

func (m *meanOf) add(x, weight float64) { m.sum, m.weight = m.sum+weight*x, m.weight+weight }

// or returns the mean, or fallback if nothing was added.
func (m meanOf) or(fallback float64) float64 { return (m.sum + tiny*fallback) / (m.weight + tiny) }

func fitBand(p past, trials []trial, blend blend) *band {
	b := &band{past: p, misses: make([]miss, len(trials))}
	medians, dissents := make([]float64, len(trials)), make([]float64, len(trials))
	for i, t := range trials {
		medians[i], dissents[i] = blend.median(t.opinion)
		b.misses[i] = miss{size: t.actual - medians[i], weight: t.weight}
		b.overall.add(math.Abs(b.misses[i].size), t.weight)
	}
	for i, t := range trials {
		b.note(t.opinion, b.misses[i])
	}
	for i, t := range trials {
		b.misses[i].signs = b.signs(t.opinion, medians[i], dissents[i])
	}
	b.fitWeights()
	for i, m := range b.misses {
		b.misses[i].size /= b.width(m.signs)
	}
	slices.SortFunc(b.misses, func(x, y miss) int { return cmp.Compare(x.size, y.size) })
	return b
}

func (b *band) meanMiss() float64 { return b.overall.or(0) + tiny }

func (b *band) hour(o opinion) int { return int(24*b.past.days(o.step)) % 24 }

// note counts a miss toward its reach, its hour and the hours beside it.
func (b *band) note(o opinion, m miss) {
	size := min(math.Abs(m.size)/b.meanMiss(), maxMiss)
	b.byReach[o.reach()].add(size, m.weight)
	if m.size < 0 {
		size *= overshoot
	}
	for _, shift := range []int{23, 0, 0, 1} {
		b.byHour[(b.hour(o)+shift)%24].add(size, m.weight)
	}
}

func (b *band) signs(o opinion, median, dissent float64) signs {
	s := signs{1, median, dissent, o.restlessness, b.byHour[b.hour(o)].or(1)}
	floats.Scale(math.Pow(b.byReach[o.reach()].or(1), reachPower)*math.Pow(max(1, o.daysAhead), daysPower), s[:])
	return s
}

func (b *band) width(s signs) float64 { return floats.Dot(b.weights[:], s[:]) + tiny }

// fitWeights is quantile regression by multiplicative steps, which keep every weight positive.
func (b *band) fitWeights() {
	var totals signs
	for _, m := range b.misses {
		floats.AddScaled(totals[:], m.weight, m.signs[:])
	}
	floats.AddConst(tiny, totals[:])
	// The signs start with equal shares of a width that suits normal errors.
	for k, total := range totals {
		b.weights[k] = 1.5 * b.overall.sum / total / float64(len(totals))
	}
	for range bandRounds {
		var slopes signs
		for _, m := range b.misses {
			push := fittedQuantile - 1
			if m.size > b.width(m.signs) {
				push = fittedQuantile
			}
			floats.AddScaled(slopes[:], m.weight*push, m.signs[:])
		}
		for k, slope := range slopes {
			b.weights[k] *= math.Exp(min(1, bandRate*slope/totals[k]))
		}
	}
}

// around returns the median of an opinion, and the width that offsets multiply.
func (b *band) around(o opinion, blend blend) (median, width float64) {
	median, dissent := blend.median(o)
	return median, b.width(b.signs(o, median, dissent))
}

// offsets returns the distance of each quantile from the median, in widths.
func (b *band) offsets(quantiles []float64) []float64 {
	offsets := make([]float64, len(quantiles))
	for k, q := range quantiles {
		offsets[k] = b.quantile(q) - b.quantile(0.5)
	}
	return offsets
}

func (b *band) quantile(q float64) (size float64) {
	left := q * b.overall.weight
	for _, m := range b.misses {
		if size, left = m.size, left-m.weight; left <= 0 {
			break
		}
	}
	return size
}

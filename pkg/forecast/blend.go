package forecast

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// sharpness is the power of its error by which a guess's first weight falls.
	sharpness = 5
	// pooling is the share of that error that is taken over all reaches.
	pooling = 0.3
	// blendRounds stops the fit early, as two weeks cannot settle a hundred weights.
	blendRounds = 10
	// medianRounds move the weighted mean toward the weighted median.
	medianRounds = 3
)

// A blend weighs the panel's guesses, for each reach. With no trials it is empty, and weighs all alike.
type blend [reachCount][]float64

func fitBlend(trials []trial) (b blend) {
	if len(trials) == 0 {
		return b
	}
	var byReach [reachCount][]trial
	for _, t := range trials {
		byReach[t.reach()] = append(byReach[t.reach()], t)
	}
	guesses := len(trials[0].guesses)
	overall := logErrors(trials, guesses)
	for reach, trials := range byReach {
		scores := logErrors(trials, guesses)
		for k := range scores {
			scores[k] = -sharpness * ((1-pooling)*scores[k] + pooling*overall[k])
		}
		for range blendRounds {
			floats.Sub(scores, gradient(trials, softmax(scores)))
		}
		b[reach] = softmax(scores)
	}
	return b
}

func logErrors(trials []trial, guesses int) []float64 {
	sums := make([]float64, guesses)
	for _, t := range trials {
		for k, guess := range t.guesses {
			sums[k] += t.weight * math.Abs(guess-t.actual)
		}
	}
	for k, sum := range sums {
		sums[k] = math.Log(sum + tiny)
	}
	return sums
}

// gradient is that of the logarithm of the blend's absolute error, by each weight.
func gradient(trials []trial, weights []float64) []float64 {
	slopes, loss := make([]float64, len(weights)), tiny
	for _, t := range trials {
		blended := floats.Dot(weights, t.guesses)
		loss += t.weight * math.Abs(blended-t.actual)
		push := math.Copysign(t.weight, blended-t.actual)
		for k, guess := range t.guesses {
			slopes[k] += push * (guess - blended)
		}
	}
	for k := range slopes {
		slopes[k] = max(-1, min(1, slopes[k]/loss))
	}
	return slopes
}

func softmax(scores []float64) []float64 {
	weights, total := make([]float64, len(scores)), floats.LogSumExp(scores)
	for k, score := range scores {
		weights[k] = math.Exp(score - total)
	}
	return weights
}

// median blends an opinion so that a wild guess counts for little, and says how far the guesses lie from the result.
func (b blend) median(o opinion) (median, dissent float64) {
	weights := b[o.reach()]
	if weights == nil {
		weights = softmax(make([]float64, len(o.guesses)))
	}
	median = floats.Dot(weights, o.guesses)
	for range medianRounds {
		dissent = tiny
		for k, guess := range o.guesses {
			dissent += weights[k] * math.Abs(guess-median)
		}
		var sum, total float64
		for k, guess := range o.guesses {
			weight := weights[k] / max(math.Abs(guess-median), dissent/2)
			sum, total = sum+weight*guess, total+weight
		}
		median = sum / total
	}
	return median, dissent
}

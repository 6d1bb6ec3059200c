package planner

import "math"

const (
	// dailyRate sets how fast caution moves: by about this much in a day without a miss, at 1% risk.
	dailyRate = 0.4
	maxRate   = 0.3
	// safety is the part of the budget held back, in standard deviations of a week's count of misses.
	safety = 0.5
)

// A budget keeps a policy at its risk, whatever the policy's model gets wrong. Caution rises
// after each short step and sinks otherwise, at rates that balance when the risk is just kept.
// This is adaptive conformal inference (Gibbs and Candès, 2021), with a price in place of a quantile.
type budget struct {
	// caution is a logarithm, between least and most.
	caution, least, most float64
	rate, aim            float64
}

// newBudget takes the lowest, the first and the highest value of the factor.
func newBudget(config Config, least, first, most float64) budget {
	const referenceMisses = DefaultRisk * 24 * 60
	dailyMisses := config.Risk * config.stepsPerDay()
	return budget{
		caution: math.Log(first), least: math.Log(least), most: math.Log(most),
		rate: min(maxRate, dailyRate/math.Sqrt(dailyMisses*referenceMisses)),
		aim:  config.Risk / (1 + safety/math.Sqrt(7*dailyMisses)),
	}
}

func (b *budget) record(o outcome) {
	switch o {
	case short:
		b.caution = min(b.most, b.caution+b.rate*(1-b.aim))
	case served:
		b.caution = max(b.least, b.caution-b.rate*b.aim)
	case unscored:
	}
}

func (b *budget) factor() float64 { return math.Exp(b.caution) }

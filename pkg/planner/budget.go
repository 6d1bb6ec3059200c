package planner

import "math"

const (
	// dailyRate sets how fast caution moves: by about this much in a day without a miss, at 1% risk.
	dailyRate = 0.4
	maxRate   = 0.3
	// safety is the part of the budget held back, in standard deviations of a week's count of misses.
	safety = 0.7
	// Each such deviation of debt adds alarmRate to caution, up to maxAlarm.
	alarmRate, maxAlarm = 0.8, 1
	// debtDays is how long unpaid debt takes to fade.
	debtDays = 7
)

// A budget keeps a policy at its risk, whatever the policy's model gets wrong. Caution rises
// after each short step and sinks otherwise, at rates that balance when the risk is just kept.
// This is adaptive conformal inference (Gibbs and Candès, 2021), with a price in place of a quantile.
//
// That alone keeps the risk only in the long run, because a calm week pays for a wild one.
// So misses ahead of the budget also count as debt, which raises an alarm until it is paid off.
type budget struct {
	// caution is a logarithm, between least and most.
	caution, least, most float64
	rate, aim            float64
	// debt is in misses, and is never negative.
	debt, debtKeep, alarmPerMiss float64
}

// newBudget takes the lowest, the first and the highest value of the factor, before any alarm.
func newBudget(config Config, least, first, most float64) budget {
	const referenceMisses = DefaultRisk * 24 * 60
	dailyMisses := config.Risk * config.stepsPerDay()
	deviation := math.Sqrt(7 * dailyMisses)
	return budget{
		caution:      math.Log(first),
		least:        math.Log(least),
		most:         math.Log(most),
		rate:         min(maxRate, dailyRate/math.Sqrt(dailyMisses*referenceMisses)),
		aim:          config.Risk / (1 + safety/deviation),
		debtKeep:     1 - 1/(debtDays*config.stepsPerDay()),
		alarmPerMiss: alarmRate / deviation,
	}
}

func (b *budget) record(o outcome) {
	if o == unscored {
		return
	}
	overspent := -b.aim
	if o == short {
		overspent++
	}
	b.caution = max(b.least, min(b.most, b.caution+b.rate*overspent))
	b.debt = max(0, b.debt+overspent) * b.debtKeep
}

// factor is what the policy sets its margin or price by.
func (b *budget) factor() float64 {
	return math.Exp(b.caution + min(maxAlarm, b.alarmPerMiss*b.debt))
}

package forecast

import (
	"math"
	"slices"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	trialDays = 14
	// Trials begin every seven hours, which visits all times of day, and the latest three hours ago.
	trialSpacingDays, latestTrialDays = 7.0 / 24, 3.0 / 24
	// trialsPerOrigin is about the number of steps that each panel is asked about.
	trialsPerOrigin = 96
	halfLifeDays    = 7
)

// A trial is an opinion that a panel would have given in the past, with what then happened.
type trial struct {
	opinion
	actual float64
	// weight is lower for older trials.
	weight float64
}

// runTrials forecasts a day ahead from many moments of the past, each time from what was known then.
func runTrials(p past) []trial {
	var trials []trial
	end := len(p.values)
	// An origin needs two days behind it, or half of a history too short for that.
	firstMeasured := slices.IndexFunc(p.values, series.Measured)
	earliest := max(end-p.steps(trialDays), firstMeasured+max(1, min(p.steps(2), (end-firstMeasured)/2)))
	stride := p.dayLength()/trialsPerOrigin | 1 // odd, so as not to keep time with the clock
	for n, origin := 0, end-max(1, p.steps(latestTrialDays)); origin >= earliest; n++ {
		panel := newPanel(past{values: p.values[:origin], stepsPerDay: p.stepsPerDay}, 0)
		for step := origin + n%stride; step < min(end, origin+p.dayLength()); step += stride {
			if actual := p.values[step]; series.Measured(actual) {
				trials = append(trials, trial{panel.ask(step - origin), actual, math.Exp2(-p.days(end-step) / halfLifeDays)})
			}
		}
		origin -= max(1, p.steps(trialSpacingDays))
	}
	return trials
}

// reachCount is the number of ranges of hours ahead that are weighed apart:
// the present level says much about the next hour and little about tomorrow.
const reachCount = 4

func (o opinion) reach() int {
	reach, _ := slices.BinarySearch([]float64{1.5, 5, 12}, 24*o.daysAhead)
	return reach
}

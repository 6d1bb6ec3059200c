package backtest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const day = 24 * time.Hour

// The limits on what one call may cost.
const (
	// MaxSteps is the longest history, almost four years of minutes.
	MaxSteps = 2_000_000
	// MaxStartup is the longest start-up time, which is the longest that an IHPA takes.
	MaxStartup = 2 * time.Hour
	// MaxHorizon and MaxHorizonSteps both bound a forecast.
	MaxHorizon      = 90 * day
	MaxHorizonSteps = 200_000
)

// ErrTooLarge is wrapped by the error for a request that is past a limit.
var ErrTooLarge = errors.New("past the limit")

// The least that must be measured after the warm-up. On less, a verdict is chance and the manifest's bounds are a guess.
const (
	leastJudged      = 2 * time.Hour
	leastJudgedSteps = 24
)

// ErrTooShort is wrapped by the error for a history with nothing to learn from, or too little to score.
var ErrTooShort = errors.New("too little history")

// checkJudgeable refuses a history with too few measurements from the first scored step on.
func checkJudgeable(demand series.Series, first int) error {
	scored := demand.Values[first:]
	have, need := time.Duration(len(measured(scored)))*demand.Step, max(leastJudged, leastJudgedSteps*demand.Step)
	if have >= need {
		return nil
	}
	cure := "wait until more is recorded, or give a longer history"
	if time.Duration(len(scored))*demand.Step >= need {
		cure = "the rest is gaps, so wait until more is recorded, or give a history with fewer gaps"
	}
	return fmt.Errorf("%w to judge: it spans %s, with %s measured after the warm-up, and a verdict needs %s there; %s (%s or more is best)",
		ErrTooShort, FormatDuration(span(demand)), FormatDuration(have), FormatDuration(need), cure, FormatDuration(FullWarmUp+max(leastScored, need)))
}

// usable checks a history, and returns a copy in which negative and infinite
// readings are gaps, as they are to the planner.
func usable(demand series.Series) (series.Series, error) {
	switch steps := len(demand.Values); {
	case steps > MaxSteps:
		return series.Series{}, fmt.Errorf("the history has %d steps, %w of %d: use a shorter span or a longer step", steps, ErrTooLarge, MaxSteps)
	case demand.Step < time.Second || demand.Step > day:
		return series.Series{}, fmt.Errorf("the history's step is %s: it must be from 1s to 1d", FormatDuration(demand.Step))
	case float64(steps)*float64(demand.Step) > float64(100*365*day):
		return series.Series{}, fmt.Errorf("the history's span is %w of a century", ErrTooLarge)
	}
	demand.Values = slices.Clone(demand.Values)
	for i, value := range demand.Values {
		if !series.Measured(value) {
			demand.Values[i] = math.NaN()
		}
	}
	if len(measured(demand.Values)) == 0 {
		return series.Series{}, fmt.Errorf("%w: it holds no measurement of zero or more", ErrTooShort)
	}
	return demand, nil
}

// measured returns a copy of values without the gaps.
func measured(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}

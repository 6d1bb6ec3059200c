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
	// MaxStartup is the longest start-up time.
	MaxStartup = 6 * time.Hour
	// MaxHorizon and MaxHorizonSteps both bound a forecast.
	MaxHorizon      = 90 * day
	MaxHorizonSteps = 200_000
)

// ErrTooLarge is wrapped by the error for a request that is past a limit.
var ErrTooLarge = errors.New("past the limit")

// ErrTooShort is wrapped by the error for a history with nothing to learn from, or nothing to score.
var ErrTooShort = errors.New("the history holds no measurement")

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
		if value < 0 || math.IsInf(value, 1) {
			demand.Values[i] = math.NaN()
		}
	}
	if len(measured(demand.Values)) == 0 {
		return series.Series{}, fmt.Errorf("%w of zero or more", ErrTooShort)
	}
	return demand, nil
}

// measured returns a copy of values without the gaps.
func measured(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}

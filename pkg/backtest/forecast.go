package backtest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/forecast"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// DefaultHorizon is how far Forecast looks unless it is told.
const DefaultHorizon = day

// An Outlook is a forecast for the steps that follow a history.
type Outlook struct {
	// Demand is the history, with every unusable reading turned into a gap.
	Demand series.Series
	// Demand is expected to stay at or below P50 half of the time, and P90 nine tenths of it.
	P50, P90 series.Series
}

// Horizon returns the time that the forecast covers.
func (o *Outlook) Horizon() time.Duration {
	return o.P50.End().Sub(o.P50.Start)
}

// Forecast predicts demand over a horizon, which is rounded up to whole steps;
// zero means DefaultHorizon. Too little history gives a *forecast.ShortHistoryError.
func Forecast(ctx context.Context, demand series.Series, horizon time.Duration) (*Outlook, error) {
	horizon = cmp.Or(horizon, DefaultHorizon)
	switch {
	case horizon < 0:
		return nil, fmt.Errorf("the horizon is %s: it must be above 0", FormatDuration(horizon))
	case horizon > MaxHorizon:
		return nil, fmt.Errorf("the horizon is %s, %w of %s", FormatDuration(horizon), ErrTooLarge, FormatDuration(MaxHorizon))
	}
	demand, err := usable(demand)
	if err != nil {
		return nil, err
	}
	steps := int((horizon + demand.Step - 1) / demand.Step)
	if steps > MaxHorizonSteps {
		return nil, fmt.Errorf("the horizon has %d steps of %s, %w of %d", steps, FormatDuration(demand.Step), ErrTooLarge, MaxHorizonSteps)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	quantiles, err := forecast.Predict(demand, steps, 0.5, 0.9)
	if err != nil {
		return nil, err
	}
	return &Outlook{Demand: demand, P50: quantiles[0], P90: quantiles[1]}, nil
}

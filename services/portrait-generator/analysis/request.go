package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// These limits are tighter than those of the commands, which spend the user's own processor.
const (
	maxSteps        = 100_000
	maxHorizonSteps = 50_000
	// A shorter step multiplies the steps in a day and in a start-up, and the models' cost with them.
	shortestStep = 10 * time.Second
)

func fromSeries(message *portraitv1.Series) (series.Series, error) {
	demand := series.Series{Start: message.GetStartTime().AsTime(), Step: message.GetStep().AsDuration(), Values: message.GetValues()}
	switch {
	case !message.GetStartTime().IsValid():
		return series.Series{}, errors.New("demand.start_time must be set to a valid time")
	case demand.Step < shortestStep:
		return series.Series{}, fmt.Errorf("demand.step is %v: it must be at least %v", demand.Step, shortestStep)
	case len(demand.Values) > maxSteps:
		return series.Series{}, fmt.Errorf("demand has %d values, %w of %d: use a shorter span or a longer step", len(demand.Values), backtest.ErrTooLarge, maxSteps)
	}
	return demand, backtest.CheckNotCounter(demand, "")
}

func fromHorizon(message *durationpb.Duration, step time.Duration) (time.Duration, error) {
	horizon := cmp.Or(message.AsDuration(), backtest.DefaultHorizon)
	if horizon > 0 && (horizon-1)/step >= maxHorizonSteps {
		return 0, fmt.Errorf("the horizon of %v is %w of %d steps", horizon, backtest.ErrTooLarge, maxHorizonSteps)
	}
	return horizon, nil
}

func fromBacktestRequest(request *portraitv1.BacktestReplicasRequest) (backtest.Options, error) {
	saturated := make([]bool, len(request.GetDemand().GetValues()))
	for _, step := range request.GetSaturatedSteps() {
		if step < 0 || int(step) >= len(saturated) {
			return backtest.Options{}, fmt.Errorf("saturated_steps holds %d, and demand has %d values, counted from 0", step, len(saturated))
		}
		saturated[step] = true
	}
	settings, hpa := request.GetSettings(), request.GetPresentHpa()
	return backtest.Options{
		PodCapacity: settings.GetPodCapacity(),
		Startup:     optionalDuration(settings.GetStartup()),
		Risk:        settings.GetRisk(),
		Bounds:      replicas.Bounds{Min: settings.GetMinReplicas(), Max: settings.GetMaxReplicas()},
		HPA: backtest.HPAOptions{
			Utilization:     hpa.GetTarget(),
			Bounds:          replicas.Bounds{Min: hpa.GetMinReplicas(), Max: hpa.GetMaxReplicas()},
			ScaleDownWindow: optionalDuration(hpa.GetScaleDownWindow()),
		},
		Saturated: saturated,
		Live:      request.GetLive(),
	}, nil
}

func optionalDuration(message *durationpb.Duration) *time.Duration {
	if message == nil {
		return nil
	}
	return new(message.AsDuration())
}

package backtest

import (
	"context"
	"math"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// stepsPerCheck spaces out the looks at the context and the reports of progress.
const stepsPerCheck = 1024

// Plans are the planner's reasons, one for each step of the demand.
type Plans struct {
	// Expected is the median forecast of demand, and Upper the demand planned
	// for. Both are NaN where the planner knew nothing.
	Expected, Upper []float64
	// Policy is the policy in charge.
	Policy []planner.Policy
}

// replay drives the planner as the live services do: ask, clamp, then show it the step.
func replay(ctx context.Context, demand series.Series, saturated []bool, settings Settings, progress *meter) ([]int32, Plans, error) {
	steps := len(demand.Values)
	orders := make([]int32, steps)
	plans := Plans{Expected: make([]float64, steps), Upper: make([]float64, steps), Policy: make([]planner.Policy, steps)}
	p := planner.New(settings.plannerConfig(demand.Step), demand.Start)
	order := settings.Bounds.Min
	for from := 0; from < steps; from += stepsPerCheck {
		if err := ctx.Err(); err != nil {
			return nil, Plans{}, err
		}
		to := min(steps, from+stepsPerCheck)
		for i := from; i < to; i++ {
			plan := p.Plan()
			if plan.Known {
				order = settings.Bounds.Clamp(plan.Replicas)
			} else {
				plan.Expected, plan.Upper = math.NaN(), math.NaN()
			}
			orders[i], plans.Expected[i], plans.Upper[i], plans.Policy[i] = order, plan.Expected, plan.Upper, plan.Policy
			portrait.Observe(p, demand.Values[i], len(saturated) > 0 && saturated[i])
		}
		progress.add(to - from)
	}
	return orders, plans, nil
}

// A meter counts the steps of all the replays of one backtest.
type meter struct {
	done, total int
	report      func(done, total int)
}

func (m *meter) add(steps int) {
	m.done += steps
	if m.report != nil {
		m.report(m.done, m.total)
	}
}

// Package backtest replays a workload's demand through the planner that runs
// live and through a model of the Kubernetes HPA, and scores both by one rule.
//
// Start at Replicas, or at Forecast. Both are deterministic and touch nothing
// outside their arguments. Any error but the context's is the caller's to fix,
// and its text says how.
package backtest

import (
	"context"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// A Result holds everything that a backtest found.
type Result struct {
	// Demand is the history, with every unusable reading turned into a gap.
	Demand series.Series
	// Saturated is Options.Saturated.
	Saturated []bool
	// Settings are those in force, given or chosen.
	Settings Settings
	// WarmUp is the first part of Demand, which the scalers see and which is not scored.
	WarmUp time.Duration
	// Notes tell the reader what limits the figures.
	Notes []string

	// Bellows is the planner's run, and Plans its reasons.
	Bellows Run
	Plans   Plans
	// Present is the user's HPA.
	Present HPARun
	// Tuned is the cheapest HPA, picked in hindsight, that keeps the risk budget
	// or, where Bellows missed it, is short no more often than Bellows. It is
	// nil if no HPA is.
	Tuned *HPARun
	// Curve is empty unless Options.Curve is set.
	Curve Curve
}

// A Run is what one scaler did.
type Run struct {
	// Orders and Ready hold the pods paid for and the pods that serve, for each step of the demand.
	Orders, Ready []int32
	Score
}

// An HPARun is an HPA and what it did.
type HPARun struct {
	HPA HPA
	Run
}

// Replicas backtests Bellows and two HPAs on a workload's total demand. Given a
// pod capacity, each of Bellows's orders depends only on the steps before it.
// A history that is too short for a verdict gives ErrTooShort.
func Replicas(ctx context.Context, demand series.Series, options Options) (*Result, error) {
	result, err := compare(ctx, demand, options)
	if err != nil {
		return nil, err
	}
	if err := checkJudgeable(result.Demand, result.FirstScored()); err != nil {
		return nil, err
	}
	return result, nil
}

// compare runs the scalers on a history of any length.
func compare(ctx context.Context, demand series.Series, options Options) (*Result, error) {
	demand, err := usable(demand)
	if err != nil {
		return nil, err
	}
	settings, err := options.settle(demand)
	if err != nil {
		return nil, err
	}
	course, err := NewCourse(demand, settings.PodCapacity, settings.servesAfter())
	if err != nil {
		return nil, err
	}
	risks := []float64{settings.Risk}
	if options.Curve {
		risks = curveRisks(settings.Risk)
	}
	progress := &meter{total: len(risks) * len(demand.Values), report: options.Progress}

	orders, plans, err := replay(ctx, demand, options.Saturated, settings, progress)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Demand:    demand,
		Saturated: options.Saturated,
		Settings:  settings,
		WarmUp:    course.WarmUp(),
		Bellows:   course.Run(orders),
		Plans:     plans,
		Present:   course.RunHPA(settings.HPA),
	}
	result.Notes = result.caveats()
	result.Tuned, err = course.TuneHPA(ctx, max(settings.Risk, result.Bellows.ShortShare), settings.Bounds)
	if err != nil {
		return nil, err
	}
	if options.Curve {
		if result.Curve, err = result.curve(ctx, course, risks, progress); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// FirstScored returns the first step after the warm-up.
func (r *Result) FirstScored() int {
	return int(r.WarmUp / r.Demand.Step)
}

// Short says whether demand exceeded what a run's ready pods served in a step.
func (r *Result) Short(run Run, step int) bool {
	return exceeds(r.Demand.Values[step]/r.Settings.PodCapacity, run.Ready[step])
}

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	startup = 5 * time.Minute
	// negligibleUnserved keeps a ratio of two tiny shares from swinging the figure.
	negligibleUnserved = 1e-4
)

// A field holds the scores of every scaler on one trace.
type field struct {
	kept                                          bool
	bellows, standard, tuned, targetOnly, perfect backtest.Score
}

func benchReplicas(ctx context.Context, out io.Writer, recordings []recording, risk float64) error {
	var (
		kept       = share("risk kept", "at least 0.90")
		tuned      = ratio("pods/tuned HPA", "at most 0.90")
		targetOnly = ratio("pods/target-only HPA", "none")
		oracle     = ratio("pods/oracle", "none")
		starts     = ratio("starts/default HPA", "at most 1.25")
		unserved   = ratio("unserved/tuned HPA", "at most 1.10")
	)
	fmt.Fprintf(out, "Replicas, at a risk of %s\n\n", backtest.FormatShare(risk))
	fmt.Fprintf(out, "%-28s %7s %7s %7s %12s %7s\n", "trace", "short", "pods", "tuned", "target-only", "oracle")
	for _, r := range recordings {
		f, err := race(ctx, r.demand, risk)
		if err != nil {
			return fmt.Errorf("backtest %s: %w", r.name, err)
		}
		fmt.Fprintf(out, "%-28s %6.2f%% %7.1f %7s %12s %7.1f\n",
			r.name, 100*f.bellows.ShortShare, f.bellows.Pods, podsOf(f.tuned), podsOf(f.targetOnly), f.perfect.Pods)
		kept.add(oneIf(f.kept))
		tuned.add(f.bellows.Pods / f.tuned.Pods)
		targetOnly.add(f.bellows.Pods / f.targetOnly.Pods)
		oracle.add(f.bellows.Pods / f.perfect.Pods)
		starts.add(float64(f.bellows.Starts+1) / float64(f.standard.Starts+1))
		unserved.add((f.bellows.Unserved + negligibleUnserved) / (f.tuned.Unserved + negligibleUnserved))
	}
	printFigures(out, kept, tuned, targetOnly, oracle, starts, unserved)
	return nil
}

func race(ctx context.Context, demand series.Series, risk float64) (field, error) {
	capacity := stat.Mean(slices.DeleteFunc(slices.Clone(demand.Values), math.IsNaN), nil) / backtest.TypicalPods
	result, err := backtest.Replicas(ctx, demand, backtest.Options{PodCapacity: capacity, Startup: new(startup), Risk: risk})
	if err != nil {
		return field{}, err
	}
	course, err := backtest.NewCourse(result.Demand, capacity, startup)
	if err != nil {
		return field{}, err
	}
	targetOnly, err := course.TuneTarget(ctx, max(risk, result.Bellows.ShortShare), result.Present.HPA)
	if err != nil {
		return field{}, err
	}
	return field{
		kept:       result.Kept(result.Bellows.Score),
		bellows:    result.Bellows.Score,
		standard:   result.Present.Score,
		tuned:      scoreOf(result.Tuned),
		targetOnly: scoreOf(targetOnly),
		perfect:    course.Run(foresee(result.Demand, capacity)).Score,
	}, nil
}

func podsOf(score backtest.Score) string {
	if math.IsNaN(score.Pods) {
		return "none"
	}
	return fmt.Sprintf("%.1f", score.Pods)
}

// scoreOf gives NaN where no HPA keeps the budget, which leaves the trace out of that figure.
func scoreOf(run *backtest.HPARun) backtest.Score {
	if run == nil {
		return backtest.Score{Pods: math.NaN(), Unserved: math.NaN()}
	}
	return run.Score
}

// foresee returns the fewest orders that are never short: each step's pods are ordered one start-up time before it.
func foresee(demand series.Series, capacity float64) []int32 {
	orders := slices.Repeat([]int32{1}, len(demand.Values))
	lag := int(startup / demand.Step)
	for step, value := range demand.Values {
		for i := max(0, step-lag); i <= step; i++ {
			orders[i] = max(orders[i], pods.Enough(value/capacity))
		}
	}
	return orders
}

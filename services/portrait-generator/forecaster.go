package portraitgenerator

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/prom"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/source"
)

const (
	ingestDelay = prom.IngestDelay
	loadTimeout = 3 * time.Minute
	// A pod that has been ready this long has been scraped often enough to have a rate.
	scrapedAfter = 3 * time.Minute
	// The first rates of a new series are too low, and a few readings are no evidence for shrinking.
	leastEvidence = 5 * time.Minute
)

var (
	errNoPrometheus = errors.New("a forecast needs history, and portrait-generator has no --prometheus-url")
	errNoReading    = errors.New("the last minute has no value in Prometheus, as is usual for a workload's first two minutes and a fault after them")
)

// A forecaster reads a metric's history once, and then each new minute. It
// stores nothing: after a restart, the same history teaches it the same again.
type forecaster struct {
	*generator
	metric   metric.Metric
	settings portrait.Forecast

	config planner.Config
	// planner is nil until the metric's first value, which is that of the step at began.
	planner *planner.Planner
	began   time.Time
	// next is the first step that has not been read, and zero before the first read.
	next time.Time
	// gap says that the last step had no value.
	gap bool
}

func lastCompleteStep(now time.Time) time.Time {
	return prom.LastCompleteStep(now, portrait.Step)
}

func (f *forecaster) read(ctx context.Context, s subject) reading {
	err := f.learn(ctx, s)
	if s.fleet.Replicas == 0 && f.metric.IsPerPod() && (errors.Is(err, portrait.ErrNoPod) || errors.Is(err, errNoReading)) {
		return reading{Need: portrait.Need{Curve: portrait.Curve{{Time: f.Clock.Now().Truncate(portrait.Step), Replicas: 1}},
			Why: fmt.Sprintf("only a pod can show how much %s is needed", f.metric)}}
	}
	if err == nil {
		err = f.checkCoverage(ctx, s)
	}
	var r reading
	if f.planner != nil {
		if r = f.describe(f.planner.Plan()); f.next.Sub(f.began) < leastEvidence {
			r.Curve = r.Curve.AtLeast(s.fleet.Replicas)
			r.Why += ". No pod is removed in its first minutes"
		}
	}
	if err != nil {
		r.Err = failed(f.metric, err)
	}
	return r
}

// learn brings the planner up to the present. After a failure it catches up on the next try, so no step is lost.
func (f *forecaster) learn(ctx context.Context, s subject) error {
	if f.sources.history == nil {
		return errNoPrometheus
	}
	config, err := f.settings.Tune(f.config, f.metric, s.fleet)
	if err != nil {
		return err
	}
	if f.planner != nil && config != f.config {
		f.planner.Retune(config.Startup, config.PodCapacity)
	}
	f.config = config

	timeout := source.Timeout
	if f.Clock.Since(f.next) > time.Hour {
		if err := f.loads.Acquire(ctx, 1); err != nil {
			return err
		}
		defer f.loads.Release(1)
		timeout = loadTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := f.catchUp(ctx, s, lastCompleteStep(f.Clock.Now())); err != nil {
		return err
	}
	if f.gap {
		return errNoReading
	}
	return nil
}

func (f *forecaster) catchUp(ctx context.Context, s subject, end time.Time) error {
	start := f.next
	if start.IsZero() {
		start = end.Add(-f.settings.Span())
	}
	demand, err := f.sources.history.Demand(ctx, f.sources.queries, f.metric, s.Ref, start, end, portrait.Step)
	if err != nil {
		return err
	}
	f.next = demand.End()
	if f.planner == nil {
		if demand = demand.FromFirstValue(); len(demand.Values) == 0 {
			return errNoReading
		}
		f.planner, f.began = planner.New(f.config, demand.Start), demand.Start
	}
	for i, value := range demand.Values {
		f.gap = math.IsNaN(value)
		portrait.Observe(f.planner, value, demand.Saturated[i])
	}
	return nil
}

// checkCoverage makes sure that the sum over the pods is not low because some of them are not scraped.
func (f *forecaster) checkCoverage(ctx context.Context, s subject) error {
	if !f.metric.IsPerPod() {
		return nil
	}
	samples, err := f.sources.prometheus.PodSamples(ctx, f.metric, s.Target)
	if err != nil {
		return err
	}
	for _, pod := range s.Pods {
		ready, since := pods.Ready(pod)
		if _, scraped := samples[pod.Name]; ready && !scraped && f.Clock.Since(since) > scrapedAfter {
			return fmt.Errorf("pod %s has no current value in Prometheus", pod.Name)
		}
	}
	return nil
}

func (f *forecaster) describe(plan planner.Plan) reading {
	why := fmt.Sprintf("%s at up to %s, %v ahead, by the %s policy; risk asked %.3g%%",
		f.metric, f.metric.Format(f.metric.Target), f.config.Startup, plan.Policy, 100*f.config.Risk)
	if plan.Scored >= 24*time.Hour {
		// Any less, and every minute would move the figure and rewrite the condition.
		why += fmt.Sprintf(", delivered %.1f%%", 100*plan.RiskDelivered)
	}
	return reading{
		Need:   portrait.Need{Curve: f.settings.Orders(f.planner), Why: why + ". " + strings.TrimSuffix(plan.Why, ".")},
		detail: plan.Why,
		forecast: &portraitv1.Forecast{
			Policy: string(plan.Policy), ExpectedDemand: plan.Expected, PlannedDemand: plan.Upper,
			PodCapacity: f.config.PodCapacity, Lead: durationpb.New(f.config.Startup),
			RiskAsked: f.config.Risk, RiskDelivered: plan.RiskDelivered, Scored: durationpb.New(plan.Scored),
		},
	}
}

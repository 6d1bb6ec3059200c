package portraitgenerator

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/source"
)

// An unknown portrait holds pods up, so it is tried again at least this often, whatever its period.
const retryUnknown = 10 * time.Second

// A subject is a workload as it is now.
type subject struct {
	source.Target
	fleet pods.Fleet
}

// A reading is what one metric says.
type reading struct {
	portrait.Need
	// detail has the values, which change too often for a condition.
	detail   string
	forecast *portraitv1.Forecast
}

// A reader follows one metric with one algorithm.
type reader interface {
	read(ctx context.Context, s subject) reading
}

// A painter keeps one generation of one HorizontalPortrait up to date.
type painter struct {
	*generator
	hp     *kapacity.HorizontalPortrait
	recipe portrait.Recipe
	// refusal is why there is no recipe.
	refusal error
	readers []reader
	last    portrait.Portrait

	publishing sync.Mutex
	cancel     context.CancelFunc
}

func (g *generator) newPainter(entry state.Entry[*kapacity.HorizontalPortrait]) *painter {
	p := &painter{generator: g, hp: entry.Object, refusal: entry.Flaw, last: fromStatus(entry.Object)}
	if p.refusal == nil {
		p.recipe, p.refusal = portrait.Parse(field.NewPath("spec"), p.hp.Spec.PortraitSpec)
	}
	for _, input := range p.recipe.Inputs {
		switch {
		case input.Flaw != nil:
			p.readers = append(p.readers, flawed{input.Flaw})
		case p.recipe.Forecast != nil:
			p.readers = append(p.readers, &forecaster{generator: g, metric: input.Metric, settings: *p.recipe.Forecast})
		default:
			p.readers = append(p.readers, reactor{metric: input.Metric, settings: *p.recipe.KubeHPA, source: g.sources.of(input.Metric), clock: g.Clock})
		}
	}
	return p
}

// start returns the painter's work, which ends with ctx or with stop.
func (p *painter) start(ctx context.Context) func() {
	ctx, p.cancel = context.WithCancel(ctx)
	return func() {
		if p.refusal != nil {
			p.publish(ctx, portrait.Portrait{Message: p.refusal.Error()}, nil, p.refusal)
			return
		}
		for {
			due := p.nextTick(p.Clock.Now())
			p.paint(ctx)
			wait := due.Sub(p.Clock.Now())
			if !p.last.Known {
				wait = min(wait, retryUnknown)
			}
			select {
			case <-p.Clock.After(wait):
			case <-ctx.Done():
				return
			}
		}
	}
}

// stop does not wait for the painter, but nothing is published after it.
func (p *painter) stop() {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	p.cancel()
}

// nextTick is on the wall clock, so that the portraits of a namespace fall due together and share their reads.
func (p *painter) nextTick(now time.Time) time.Time {
	if p.recipe.Forecast != nil {
		return lastCompleteStep(now).Add(portrait.Step + ingestDelay)
	}
	return now.Truncate(p.recipe.Period).Add(p.recipe.Period)
}

func (p *painter) paint(ctx context.Context) {
	s, err := p.look(ctx, workload.RefOf(p.hp.Namespace, p.hp.Spec.ScaleTargetRef))
	if err != nil {
		p.publish(ctx, p.recipe.Failed(p.last, err.Error(), p.Clock.Now()), nil, err)
		return
	}
	readings := make([]reading, len(p.readers))
	needs := make([]portrait.Need, len(p.readers))
	var reads sync.WaitGroup
	for i, r := range p.readers {
		reads.Go(func() {
			readings[i] = r.read(ctx, s)
			needs[i] = readings[i].Need
		})
	}
	reads.Wait()
	p.publish(ctx, p.recipe.Compose(p.last, needs, s.fleet.Replicas, p.Clock.Now()), readings, p.recipe.Flaw())
}

func (g *generator) look(ctx context.Context, ref workload.Ref) (subject, error) {
	ctx, cancel := context.WithTimeout(ctx, source.Timeout)
	defer cancel()
	scale, err := g.workloads.Scale(ctx, ref)
	if err != nil {
		return subject{}, err
	}
	selector, err := workload.Selector(ref, scale)
	if err != nil {
		return subject{}, err
	}
	fleet := pods.Online(scale.Spec.Replicas, g.workloads.Pods(ref, selector))
	return subject{Target: source.Target{Ref: ref, Selector: selector, Pods: fleet.Pods}, fleet: fleet}, nil
}

// publish streams a portrait and mirrors it. The cause, if it is a flaw, gives the condition its reason.
func (p *painter) publish(ctx context.Context, painted portrait.Portrait, readings []reading, cause error) {
	p.publishing.Lock()
	defer p.publishing.Unlock()
	if ctx.Err() != nil {
		return
	}
	p.last = painted
	p.hub.Set(p.toProto(painted, readings))
	p.mirror(painted, flaw.Reason(cause, kapacity.ReasonFailedGeneratePortrait))
}

type flawed struct{ flaw error }

func (f flawed) read(context.Context, subject) reading {
	return reading{Need: portrait.Need{Err: f.flaw}}
}

// failed names the metric that could not be read.
func failed(m fmt.Stringer, err error) error {
	return fmt.Errorf("%s: %w", m, err)
}

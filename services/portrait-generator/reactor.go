package portraitgenerator

import (
	"context"
	"fmt"

	"k8s.io/utils/clock"

	"github.com/bellows-autoscaler/bellows/pkg/kubehpa"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/source"
)

// A reactor follows a metric's current value, as an HPA does.
type reactor struct {
	metric   metric.Metric
	settings kubehpa.Settings
	source   source.Source
	clock    clock.PassiveClock
}

func (r reactor) read(ctx context.Context, s subject) reading {
	proposal, err := r.propose(ctx, s)
	if err != nil {
		return reading{Need: portrait.Need{Err: failed(r.metric, err)}}
	}
	target := r.metric.Format(r.metric.Target)
	return reading{
		Need:   portrait.Need{Curve: portrait.Curve{{Replicas: proposal.Replicas}}, Why: fmt.Sprintf("to keep %s at %s", r.metric, target)},
		detail: fmt.Sprintf("%s, against a target of %s", r.metric.Format(proposal.Actual), target),
	}
}

func (r reactor) propose(ctx context.Context, s subject) (kubehpa.Proposal, error) {
	if !r.metric.IsPerPod() {
		total, err := r.source.Total(ctx, r.metric, s.Target)
		if err != nil {
			return kubehpa.Proposal{}, err
		}
		return r.settings.FromTotal(r.metric, s.fleet, total)
	}
	var samples map[string]metric.Sample
	if len(s.Pods) > 0 { // Adapters answer for no pods with an error.
		var err error
		if samples, err = r.source.PodSamples(ctx, r.metric, s.Target); err != nil {
			return kubehpa.Proposal{}, err
		}
	}
	return r.settings.FromPods(r.metric, s.fleet, samples, r.clock.Now())
}

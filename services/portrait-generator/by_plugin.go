package portraitgenerator

import (
	"context"

	pluginv1 "github.com/bellows-autoscaler/bellows/gen/bellows/plugin/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/plugin"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// byPlugin is the method of an algorithm that the administrator has registered.
type byPlugin struct {
	*generator
	hp     *kapacity.HorizontalPortrait
	recipe portrait.Recipe
}

func (m byPlugin) paint(ctx context.Context, last portrait.Portrait) painting {
	painted := painting{due: nextTick(m.recipe, m.Clock.Now())}
	var err error
	if painted.Portrait, err = m.compute(ctx); err != nil {
		painted.Portrait, painted.failure = m.recipe.Failed(last, err.Error(), m.Clock.Now()), flaw.Reason(err, "")
	}
	if !m.plugins.Has(m.recipe.Plugin) {
		painted.failure = kapacity.ReasonFailedGetPortraitGenerator
	}
	return painted
}

func (m byPlugin) compute(ctx context.Context) (portrait.Portrait, error) {
	s, err := m.look(ctx, workload.RefOf(m.hp.Namespace, m.hp.Spec.ScaleTargetRef))
	if err != nil {
		return portrait.Portrait{}, err
	}
	spec, err := state.ToStruct(m.hp.Spec)
	if err != nil {
		return portrait.Portrait{}, err
	}
	return m.plugins.Compute(ctx, m.recipe.Plugin, &pluginv1.ComputeRequest{
		Target: plugin.Target(m.hp.Namespace, m.hp.Spec.ScaleTargetRef), Spec: spec, OnlineReplicas: s.fleet.Replicas,
	})
}

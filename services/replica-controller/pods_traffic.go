package replicacontroller

import (
	"context"
	"slices"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/plugin"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// serve returns pods to traffic, with one call to each plug-in that switched some of them off.
func (m *mover) serve(ctx context.Context, goals []*podstate.Goal) {
	batches := map[string][]*podstate.Goal{}
	for _, goal := range goals {
		by := goal.Pod.Annotations[podstate.TrafficAnnotation]
		batches[by] = append(batches[by], goal)
	}
	for _, batch := range batches {
		if by := podstate.SwitchedOffBy(batch[0].Pod); by != nil {
			holder, _ := workload.Holder(batch[0].Pod)
			if err := m.plugins.TrafficOn(ctx, *by, plugin.Target(m.ref.Namespace, holder), podsOf(batch)); err != nil {
				m.halt(kapacity.ReasonFailedOnlinePods, err, batch...)
				continue
			}
		}
		for _, goal := range batch {
			patches := []workload.PodPatch{podstate.Label(kapacity.PodStateOnline)}
			if gate.Closed(goal.Pod) {
				patches = slices.Insert(patches, 0, m.switchGate(true))
			}
			m.record(goal, m.patch(ctx, goal, patches...), kapacity.ReasonOnlinePods, kapacity.ReasonFailedOnlinePods)
		}
	}
}

// cut takes pods out of traffic.
func (m *mover) cut(ctx context.Context, goals []*podstate.Goal) {
	by := m.seen.Traffic
	claim, label := podstate.Claim(m.seen.Target, by), podstate.Label(kapacity.PodStateCutoff)
	switch {
	case len(goals) == 0:
	case by == nil:
		for _, goal := range goals {
			m.record(goal, m.patch(ctx, goal, claim, m.switchGate(false), label), kapacity.ReasonCutoffPods, kapacity.ReasonFailedCutoffPods)
		}
	case !m.plugins.Has(by.Name):
		// Nothing could ever undo a claim in its name.
		m.halt(kapacity.ReasonFailedGetPodTrafficController, plugin.NotRegistered(by.Name), goals...)
	default:
		goals = slices.DeleteFunc(goals, func(goal *podstate.Goal) bool {
			err := m.patch(ctx, goal, claim)
			if err != nil {
				m.halt(kapacity.ReasonFailedCutoffPods, err, goal)
			}
			return err != nil
		})
		if err := m.plugins.TrafficOff(ctx, *by, plugin.Target(m.ref.Namespace, m.seen.Target), podsOf(goals)); err != nil {
			m.halt(kapacity.ReasonFailedCutoffPods, err, goals...)
			return
		}
		for _, goal := range goals {
			m.record(goal, m.patch(ctx, goal, label), kapacity.ReasonCutoffPods, kapacity.ReasonFailedCutoffPods)
		}
	}
}

func (m *mover) switchGate(open bool) workload.PodPatch {
	return workload.PodPatch{Condition: new(gate.Switched(open, m.now))}
}

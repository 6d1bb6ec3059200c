package replicacontroller

import (
	corev1 "k8s.io/api/core/v1"

	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/brake"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

// applyBrake returns the count to head for.
func (t *ihpaTurn) applyBrake(seen replicas.Observed) int32 {
	limit := t.brake.settings.Limit(brake.Input{
		Namespace: t.ihpa.Namespace, Policy: t.policy, Seen: seen, Target: t.decision.Replicas,
		Fleet: t.brake.current(), Stale: !t.brake.store.Live(),
	}, t.earlier.brake)
	t.next.brake, t.braked = limit.Memory, limit.On
	t.revisit(limit.Revisit)
	if limit.Why != "" {
		t.story.Message += " " + limit.Why
	}
	if limit.Memory.Held && !t.earlier.brake.Held {
		t.Events.Event(t.ihpa, corev1.EventTypeWarning, bellows.ReasonBraked, limit.Why)
	}
	return limit.Replicas
}

package replicacontroller

import "github.com/bellows-autoscaler/bellows/pkg/replicas"

// applyBrake returns the count to head for.
func (t *ihpaTurn) applyBrake(replicas.Observed) int32 {
	return t.decision.Replicas
}

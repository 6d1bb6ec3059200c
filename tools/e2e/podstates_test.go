package e2e

import (
	"testing"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

func TestCutOffPodsLeaveTheServiceComeBackAndAreTheOnesRemoved(tt *testing.T) {
	tt.Parallel()
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet"} {
		tt.Run(kind, func(tt *testing.T) {
			t := parallelTenant(tt)
			t.apply(parkable(kind, 4))
			t.eventually(t.parkedAs(4, 0, 0))
			all := t.podNames("web")

			t.apply(parking(kind, 3, 1, 0))
			t.eventually(t.parkedAs(3, 1, 0), t.ensured(), t.field(profiles, "web", "status.cutoffReplicas", 1),
				t.event(kapacity.KindReplicaProfile, "Normal", kapacity.ReasonCutoffPods))
			t.delete(profiles, "web")
			t.eventually(t.parkedAs(4, 0, 0), t.webPodsAre(all...))

			t.apply(parking(kind, 1, 3, 0))
			t.eventually(t.parkedAs(1, 3, 0))
			online := t.webPodsIn(kapacity.PodStateOnline)
			t.apply(parking(kind, 1, 0, 0))
			t.eventually(t.webPodsAre(online...), t.ensured(), t.applied(kapacity.ReasonReplicaProfileApplied))
		})
	}
}

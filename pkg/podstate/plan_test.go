package podstate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
)

func (f *fleet) expect(t *testing.T, want string) {
	t.Helper()
	if got := f.String(); got != want {
		t.Errorf("the pods are %s, want %s", got, want)
	}
}

func TestStatesAreSettledInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		from, to pods.Counts
		want     string
	}{
		"the first to go is cut off":                      {counts(5, 0, 0), counts(4, 1, 0), "OOOOC"},
		"a surplus passes on to standby":                  {counts(5, 0, 0), counts(2, 1, 2), "OOCSS"},
		"the pods cut off are the ones removed":           {counts(3, 2, 0), counts(3, 0, 0), "OOOcc"},
		"those cut off first go first":                    {counts(3, 2, 0), counts(1, 2, 0), "OCCcc"},
		"those that go are as unready as those that stay": {counts(5, 0, 0), counts(2, 1, 0), "OOCcc"},
		"a pod that goes is not shrunk first":             {counts(5, 0, 0), counts(2, 0, 1), "OOScc"},
		"cut-off pods return before standby":              {counts(1, 2, 2), counts(3, 0, 2), "OOOSS"},
		"standby pods return before new ones":             {counts(1, 2, 2), counts(7, 0, 0), "OOOOO"},
		"a plain fall marks nothing":                      {counts(5, 0, 0), counts(2, 0, 0), "OOOOO"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(5)
			f.settle(c.from)
			f.settle(c.to)
			f.expect(t, c.want)
		})
	}
}

func TestTheDefaultOrderIsTheReplicaSetControllers(t *testing.T) {
	spread := func(pod *corev1.Pod) { pod.Spec.NodeName = pod.Name }
	f := newFleet(0)
	f.Pods = []*corev1.Pod{
		newPod(0, podtest.Pending, func(pod *corev1.Pod) { pod.Spec.NodeName = "" }),
		newPod(1, podtest.Pending),
		newPod(2, podtest.Ready(false, time.Hour)),
		newPod(3, spread, func(pod *corev1.Pod) { pod.Annotations[corev1.PodDeletionCost] = "-1" }),
		newPod(4),
		newPod(5, spread, podtest.Ready(true, time.Minute)),
		newPod(6, spread, func(pod *corev1.Pod) { pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}} }),
		newPod(8, spread),
		newPod(7, spread),
	}
	want := slices.Clone(f.Pods)
	slices.Reverse(f.Pods)
	f.Pods = append(f.Pods, newPod(9, podtest.Terminating))
	for i, pod := range f.Order() {
		if pod != want[i] {
			t.Errorf("%s is in place %d, want %s", pod.Name, i, want[i].Name)
		}
	}
}

func TestASortersChoiceIsMarkedAndNotMadeTwice(t *testing.T) {
	f := newFleet(4)
	f.Sorter = &kapacity.Plugin{Name: "oldest"}
	f.reach(f.Settle(counts(2, 0, 0), f.Pods).Goals, func() bool { return true })
	f.expect(t, "ooOO")
	f.Replicas = 2
	f.settle(counts(2, 0, 0))
	f.expect(t, "ooOO")
}

func TestAChosenPodThatSurvivesGetsItsTrafficAndCostBack(t *testing.T) {
	f := newFleet(5)
	f.Pods[3].Annotations[corev1.PodDeletionCost] = "-7"
	f.settle(counts(3, 2, 0))
	f.settle(counts(3, 0, 0))
	f.Replicas = 3
	f.remove("web-4", "web-0")
	f.settle(counts(3, 0, 0))
	f.expect(t, "OOO")
	if survivor := f.Pods[2]; podstate.Touched(survivor) || survivor.Annotations[corev1.PodDeletionCost] != "-7" {
		t.Errorf("the survivor has %v", survivor.Annotations)
	}
}

func TestAPendingPodDelaysParkingButNotTheReturnOfWarmPods(t *testing.T) {
	f := newFleet(5)
	f.settle(counts(3, 2, 0))
	f.Pods[0] = newPod(0, podtest.Pending)
	if plan := f.settle(counts(1, 4, 0)); plan.Skipped == "" {
		t.Error("the plan does not say why it waits")
	}
	f.expect(t, "OOOCC")
	f.settle(counts(3, 2, 0))
	f.expect(t, "OOOOC")
	f.settle(counts(5, 0, 0))
	f.expect(t, "OOOOO")
}

func TestAPodWithoutTheGateIsPassedOverAndNeverLabelled(t *testing.T) {
	f := newFleet(3)
	f.Pods[2].Spec.ReadinessGates = nil
	if plan := f.settle(counts(2, 1, 0)); plan.Ungated != nil {
		t.Errorf("%d pods are reported, though another could be cut off", len(plan.Ungated))
	}
	f.expect(t, "OCO")
	if plan := f.settle(counts(0, 3, 0)); !slices.Equal(plan.Ungated, f.Pods[2:]) {
		t.Errorf("%d pods are reported, want the one", len(plan.Ungated))
	}
	f.expect(t, "CCO")
}

func TestTheCountWaitsForAClosedGateToTakeEffect(t *testing.T) {
	f := newFleet(3)
	plan := f.settle(counts(1, 1, 0))
	if plan.Draining() {
		t.Error("it waits for a pod that is unready")
	}
	f.Pods[2].Status.Conditions[0].Status = corev1.ConditionTrue
	if !plan.Draining() {
		t.Error("it does not wait for a pod that is ready")
	}
}

func TestAPlugInThatIsNoLongerNamedUndoesItsPartFirst(t *testing.T) {
	f := newFleet(2)
	write(f.Pods[1], podstate.Claim(f.Target, &kapacity.Plugin{Name: "mesh", Config: map[string]string{"zone": "a"}}))
	if by := podstate.SwitchedOffBy(f.Pods[1]); by == nil || by.Name != "mesh" || by.Config["zone"] != "a" {
		t.Errorf("the pod names %+v", by)
	}
	f.settle(counts(1, 1, 0))
	if got := f.verbs["web-1"]; !slices.Equal(got, []podstate.Verb{podstate.Serve, podstate.Cut}) {
		t.Errorf("got %v", got)
	}
}

func TestARolloutHasAllPodsOnline(t *testing.T) {
	f := newFleet(3)
	f.settle(counts(1, 1, 1))
	f.Pods[0] = newPod(0, podtest.OwnedBy("apps/v1", "ReplicaSet", "web-b"))
	if plan := f.settle(counts(1, 1, 1)); !strings.Contains(plan.Skipped, "rollout") {
		t.Errorf("the plan says %q", plan.Skipped)
	}
	f.expect(t, "OOO")
}

func TestOnlyAStatefulSetThatStillUpdatesPodsIsRollingOut(t *testing.T) {
	rolling := func(partition int32) appsv1.StatefulSetUpdateStrategy {
		return appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}}
	}
	for _, c := range []struct {
		strategy appsv1.StatefulSetUpdateStrategy
		want     string
	}{
		{rolling(0), "OOO"}, {rolling(2), "OCC"}, {appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}, "OCC"},
	} {
		f := newFleet(3)
		f.Pods[2].Labels[appsv1.StatefulSetRevisionLabel] = "new"
		f.Set = podstate.ReadStatefulSet(&appsv1.StatefulSet{
			Spec: appsv1.StatefulSetSpec{UpdateStrategy: c.strategy}, Status: appsv1.StatefulSetStatus{UpdateRevision: "new"},
		})
		f.settle(counts(1, 2, 0))
		f.expect(t, c.want)
	}
}

func TestAStatefulSetGoesByOrdinalsAlone(t *testing.T) {
	f := newSet(12)
	f.Pods, f.Set.Start, f.Replicas = f.Pods[8:], 8, 4
	podtest.Starting(f.Pods[0])
	f.settle(counts(2, 1, 1))
	f.expect(t, "OOCS")
	f.settle(counts(2, 0, 0))
	f.expect(t, "OOCS")
}

func TestAnOrderedStatefulSetIsHelpedPastClosedGates(t *testing.T) {
	f := newSet(4)
	f.settle(counts(1, 3, 0))
	if f.Stranded() != nil {
		t.Error("a pod within the count is stranded")
	}
	f.Replicas = 1
	for _, last := range []*corev1.Pod{f.Pods[3], f.Pods[2]} {
		if f.Stranded() != last {
			t.Fatalf("%s is not stranded", last.Name)
		}
		if podtest.Terminating(last); f.Stranded() != nil {
			t.Errorf("another pod goes before %s has gone", last.Name)
		}
		f.remove(last.Name)
	}
	if f.Stranded() != nil {
		t.Error("the last pod is not left to the StatefulSet")
	}

	f.Replicas = 3
	f.settle(counts(1, 2, 0))
	f.expect(t, "OO")
}

func TestAChangeThatIsBrokenOffAnywhereGoesOnOrIsUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const replicas = 4
		f := newFleet(replicas)
		if rapid.Bool().Draw(t, "plug-in") {
			f.Traffic = &kapacity.Plugin{Name: "mesh"}
		}
		var want pods.Counts
		for range rapid.IntRange(1, 4).Draw(t, "turns") {
			want.Online = rapid.Int32Range(0, replicas).Draw(t, "online")
			want.Cutoff = rapid.Int32Range(0, replicas-want.Online).Draw(t, "cutoff")
			want.Standby = rapid.Int32Range(0, replicas-want.Online-want.Cutoff).Draw(t, "standby")
			writes := rapid.IntRange(0, 20).Draw(t, "writes")
			f.reach(f.Settle(want, rapid.Permutation(f.Pods).Draw(t, "order")).Goals, func() bool {
				for _, pod := range f.Pods {
					if cpuOf(pod.Spec.Containers[0]) != "1" && !gate.Closed(pod) && podstate.SwitchedOffBy(pod) == nil {
						t.Fatalf("%s takes traffic while it is shrunk", pod.Name)
					}
				}
				writes--
				return writes >= 0
			})
		}

		f.settle(want)
		settled := f.String()
		if int(want.Cutoff) != strings.Count(settled, "C") || int(want.Standby) != strings.Count(settled, "S") || int(want.Online) > strings.Count(settled, "O") {
			t.Fatalf("the pods are %s, want %s", settled, want)
		}
		clear(f.verbs)
		if f.settle(want); len(f.verbs) > 0 {
			t.Fatalf("settling %s again does %v", settled, f.verbs)
		}
		f.reach(podstate.Restoring(f.Pods), func() bool { return true })
		for _, pod := range f.Pods {
			if podstate.Touched(pod) || len(pod.Annotations) > 0 || cpuOf(pod.Spec.Containers[0]) != "1" {
				t.Fatalf("%s is not restored: %v", pod.Name, pod)
			}
		}
	})
}

package podstate_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// A fleet stands in for the service and the cluster: it carries actions out on its pods.
type fleet struct {
	podstate.Workload
	// verbs are those carried out, by pod.
	verbs map[string][]podstate.Verb
}

// newFleet has the pods web-0 and up, of which the highest is the youngest and so goes first.
func newFleet(replicas int32) *fleet {
	f := &fleet{verbs: map[string][]podstate.Verb{}, Workload: podstate.Workload{
		Settings: podstate.Settings{StandbyCPU: resource.MustParse("10m")}, Replicas: replicas,
		Target: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
	}}
	for i := range replicas {
		f.Pods = append(f.Pods, newPod(int(i)))
	}
	return f
}

func newSet(replicas int32) *fleet {
	f := newFleet(replicas)
	f.Set = &podstate.StatefulSet{Ordered: true}
	return f
}

func newPod(n int, options ...podtest.Option) *corev1.Pod {
	pod := podtest.New(fmt.Sprint("web-", n), podtest.Aged(time.Duration(100-n)*time.Hour), podtest.OwnedBy("apps/v1", "ReplicaSet", "web-a"))
	pod.Spec.NodeName, pod.Spec.ReadinessGates = "node", []corev1.PodReadinessGate{{ConditionType: gate.Condition}}
	pod.Annotations = map[string]string{}
	for _, option := range options {
		option(pod)
	}
	return pod
}

func counts(online, cutoff, standby int32) pods.Counts {
	return pods.Counts{Online: online, Cutoff: cutoff, Standby: standby}
}

// settle does all that a plan asks, short of changing the count.
func (f *fleet) settle(want pods.Counts) podstate.Plan {
	plan := f.Settle(want, f.Order())
	f.reach(plan.Goals, func() bool { return true })
	return plan
}

// reach asks before each write whether the process is still alive.
func (f *fleet) reach(goals []podstate.Goal, alive func() bool) {
	for _, goal := range goals {
		for action := f.Next(goal, podtest.Now); action.Verb.Gives() || action.Verb.Takes(); action = f.Next(goal, podtest.Now) {
			if f.verbs[goal.Pod.Name] = append(f.verbs[goal.Pod.Name], action.Verb); len(f.verbs[goal.Pod.Name]) > 1000 {
				panic(fmt.Sprint("no end to the actions on ", goal.Pod))
			}
			for _, patch := range f.writes(action) {
				if !alive() {
					return
				}
				write(goal.Pod, patch)
			}
		}
	}
}

func (f *fleet) writes(action podstate.Action) []workload.PodPatch {
	switched := func(open bool) workload.PodPatch {
		return workload.PodPatch{Condition: new(gate.Switched(open, podtest.Now))}
	}
	switch action.Verb {
	case podstate.Serve:
		return []workload.PodPatch{switched(true), podstate.Label(kapacity.PodStateOnline)}
	case podstate.Cut:
		return []workload.PodPatch{podstate.Claim(f.Target, f.Traffic), switched(f.Traffic != nil), podstate.Label(kapacity.PodStateCutoff)}
	default:
		return []workload.PodPatch{action.Patch}
	}
}

func write(pod *corev1.Pod, patch workload.PodPatch) {
	if patch.Condition != nil {
		podtest.Ready(patch.Condition.Status == corev1.ConditionTrue, 0)(pod)
		pod.Status.Conditions = append(pod.Status.Conditions, *patch.Condition)
	}
	metadata, fields := map[string]any{}, map[string]any{}
	if patch.Labels != nil {
		metadata["labels"] = patch.Labels
	}
	if patch.Annotations != nil {
		metadata["annotations"] = patch.Annotations
	}
	if fields["metadata"] = metadata; patch.Spec != nil {
		fields["spec"] = patch.Spec
	}
	merged := must(strategicpatch.StrategicMergePatch(must(json.Marshal(pod)), must(json.Marshal(fields)), pod))
	*pod = corev1.Pod{}
	must(0, json.Unmarshal(merged, pod))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// String has a letter for each pod's state, in lower case if the pod has the lowest deletion cost.
func (f *fleet) String() (letters string) {
	for _, pod := range f.Pods {
		letter := string(pods.State(pod)[0])
		if pod.Annotations[corev1.PodDeletionCost] == "-2147483648" {
			letter = strings.ToLower(letter)
		}
		letters += letter
	}
	return letters
}

func (f *fleet) remove(names ...string) {
	f.Pods = slices.DeleteFunc(f.Pods, func(pod *corev1.Pod) bool { return slices.Contains(names, pod.Name) })
}

func cpuOf(c corev1.Container) string { return c.Resources.Requests.Cpu().String() }

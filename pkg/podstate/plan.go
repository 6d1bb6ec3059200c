// Package podstate decides which of a workload's pods are Online, Cutoff and
// Standby, which are removed, and by what writes each gets there.
//
// Workload.Settle gives every pod a Goal, and Workload.Next the next action towards
// it. The caller carries that out and asks again. Everything is read from the
// pods themselves, so a change that is broken off anywhere goes on, or is undone,
// from where it stands.
package podstate

import (
	"cmp"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// A Workload is what has been seen of one, and how its pods are to be treated.
type Workload struct {
	Settings
	Target   autoscalingv2.CrossVersionObjectReference
	Replicas int32
	Pods     []*corev1.Pod
	// Set is nil for any kind but a StatefulSet.
	Set *StatefulSet
}

// A Goal is what is to become of one pod.
type Goal struct {
	Pod   *corev1.Pod
	State kapacity.PodState
	// Leaving says that the pod goes with the lower count, and Doomed that its deletion cost is to see to that.
	Leaving, Doomed bool
}

// A Plan has a goal for each live pod, first to go first.
type Plan struct {
	Goals []Goal
	// Skipped says why pods that are to be parked stay as they are for now.
	Skipped string
	// Ungated are the pods that stay Online only because nothing can cut their traffic.
	Ungated []*corev1.Pod
}

// Settle shares out the states among the live pods, which a sorter has ordered.
// The last to go are Online, and those before them Cutoff, then Standby, then removed.
func (w Workload) Settle(want pods.Counts, sorted []*corev1.Pod) Plan {
	if why := w.needsAllPods(want); why != "" {
		plan := Plan{Goals: Restoring(sorted)}
		if want.Parked() > 0 {
			plan.Skipped = why
		}
		return plan
	}

	queue := w.lineUp(want, sorted)
	plan, slots := Plan{Goals: make([]Goal, len(queue))}, want
	// Left to itself, a ReplicaSet picks as well as the default order does, until some pods differ from the rest.
	steer := w.Set == nil && w.Replicas > want.Total() && (w.Sorter != nil || want.Parked() > 0 || slices.ContainsFunc(queue, Touched))
	for i, pod := range slices.Backward(queue) {
		goal := Goal{Pod: pod, State: kapacity.PodStateOnline, Leaving: len(queue)-i > int(want.Total())}
		if w.Set != nil {
			goal.Leaving = ordinal(pod)-w.Set.Start >= int64(want.Total())
		}
		switch {
		case goal.Leaving:
			goal.State, goal.Doomed = pods.State(pod), steer || doomed(pod)
			// A ReplicaSet removes unready pods before it looks at costs, so those that go must be as unready as those that stay.
			if goal.State == kapacity.PodStateOnline && want.Parked() > 0 && running(pod) && w.canCut(pod) && (w.Replicas > want.Total() || off(pod)) {
				goal.State = kapacity.PodStateCutoff
			}
		case running(pod):
			goal.State = takeSlot(&slots)
		}
		if goal.State != kapacity.PodStateOnline && !w.canCut(pod) {
			goal.State = kapacity.PodStateOnline
			plan.Ungated = append(plan.Ungated, pod)
		}
		plan.Goals[i] = goal
	}
	if n := count(queue, running); n != w.Replicas {
		plan.skipParking(fmt.Sprintf("%d pods are running, and no more are parked until %d are.", n, w.Replicas))
	}
	return plan
}

// Restoring returns the goals that undo everything.
func Restoring(all []*corev1.Pod) (goals []Goal) {
	for _, pod := range filter(all, pods.Alive) {
		goals = append(goals, Goal{Pod: pod, State: kapacity.PodStateOnline})
	}
	return goals
}

// needsAllPods says why the workload's controller cannot do with parked pods at present, if it cannot.
func (w Workload) needsAllPods(want pods.Counts) string {
	replicaSets := map[string]bool{}
	for _, pod := range filter(w.Pods, pods.Alive) {
		if owners := workload.Owners(pod); len(owners) > 0 && owners[0].Kind == workload.ReplicaSet {
			replicaSets[owners[0].Name] = true
		}
	}
	switch {
	case len(replicaSets) > 1, w.Set.updating(w.Pods):
		// It would wait for ever for pods that the gate keeps unready, and count on those that a plug-in has switched off.
		return "A rollout is under way, and all pods are Online until it ends."
	case w.Set.stuckCreating(w.Pods, want):
		return "The StatefulSet creates a pod only once those before it are ready, so all are Online until it has."
	default:
		return ""
	}
}

// lineUp puts first the pods that are furthest on their way out, so that no choice is ever made twice.
func (w Workload) lineUp(want pods.Counts, sorted []*corev1.Pod) []*corev1.Pod {
	if w.Set != nil {
		return sorted
	}
	// A pod that was created while the webhook was down must not hold up a change that others can make.
	passedOver := func(pod *corev1.Pod) bool { return want.Parked() > 0 && !w.canCut(pod) }
	return slices.SortedStableFunc(slices.Values(sorted), func(a, b *corev1.Pod) int {
		return cmp.Or(
			first(!running(a), !running(b)),
			first(doomed(a), doomed(b)),
			first(off(a), off(b)),
			first(shrunk(a), shrunk(b)),
			first(has(a, ResourcesAnnotation), has(b, ResourcesAnnotation)),
			first(!passedOver(a), !passedOver(b)),
		)
	})
}

func (w Workload) canCut(pod *corev1.Pod) bool { return w.Traffic != nil || gate.Has(pod) || off(pod) }

func takeSlot(slots *pods.Counts) kapacity.PodState {
	switch {
	case slots.Online > 0:
		slots.Online--
		return kapacity.PodStateOnline
	case slots.Cutoff > 0:
		slots.Cutoff--
		return kapacity.PodStateCutoff
	default:
		return kapacity.PodStateStandby
	}
}

// skipParking keeps in traffic the pods that are. All else goes ahead.
func (p *Plan) skipParking(why string) {
	for i, goal := range p.Goals {
		if goal.State != kapacity.PodStateOnline && !off(goal.Pod) {
			p.Goals[i].State, p.Skipped = kapacity.PodStateOnline, why
		}
	}
}

// Draining reports whether a pod that is to go is still ready behind its closed gate, so that the count must not fall yet.
func (p Plan) Draining() bool {
	return slices.ContainsFunc(p.Goals, func(g Goal) bool { return g.Leaving && gate.Closed(g.Pod) && ready(g.Pod) })
}

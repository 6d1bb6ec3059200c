package podstate

import (
	"encoding/json"
	"math"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// What undoes a change is written on the pod before the change is made, so that it outlasts the profile and a crash.
const (
	// ResourcesAnnotation holds the requests that Standby has lowered, by container.
	ResourcesAnnotation = "bellows.dev/standby-resources"
	// TrafficAnnotation holds the plug-in that was told to switch the pod off, with its config.
	TrafficAnnotation = "bellows.dev/traffic-controller"
	// CostAnnotation holds the deletion cost that a pod had before it was chosen to go. It is empty if it had none.
	CostAnnotation = "bellows.dev/deletion-cost"
)

const lowestCost = math.MinInt32

// Touched reports whether anything about a pod is left to undo.
func Touched(pod *corev1.Pod) bool {
	return labelled(pod) || off(pod) || doomed(pod) || has(pod, ResourcesAnnotation) || has(pod, workload.HolderAnnotation)
}

// SwitchedOffBy returns the plug-in that was told to switch a pod off, or nil.
func SwitchedOffBy(pod *corev1.Pod) *kapacity.Plugin {
	var plugin *kapacity.Plugin
	if text, ok := pod.Annotations[TrafficAnnotation]; !ok || json.Unmarshal([]byte(text), &plugin) != nil {
		return nil
	}
	return plugin
}

func has(pod *corev1.Pod, annotation string) bool {
	_, ok := pod.Annotations[annotation]
	return ok
}

func labelled(pod *corev1.Pod) bool { return pods.State(pod) != kapacity.PodStateOnline }

func off(pod *corev1.Pod) bool { return gate.Closed(pod) || has(pod, TrafficAnnotation) }

func doomed(pod *corev1.Pod) bool { return has(pod, CostAnnotation) }

// Claim returns the patch that comes before a pod's traffic is cut, by a plug-in or, if that is nil, by the gate.
func Claim(holder autoscalingv2.CrossVersionObjectReference, traffic *kapacity.Plugin) workload.PodPatch {
	annotations := map[string]*string{workload.HolderAnnotation: encode(holder)}
	if traffic != nil {
		annotations[TrafficAnnotation] = encode(traffic)
	}
	return workload.PodPatch{Annotations: annotations}
}

// Label returns the patch that comes after a pod has reached a state.
func Label(state kapacity.PodState) workload.PodPatch {
	if state == kapacity.PodStateOnline {
		return workload.PodPatch{Labels: map[string]*string{kapacity.PodStateLabel: nil}, Annotations: map[string]*string{TrafficAnnotation: nil}}
	}
	return workload.PodPatch{Labels: map[string]*string{kapacity.PodStateLabel: new(string(state))}}
}

func doom(pod *corev1.Pod, holder autoscalingv2.CrossVersionObjectReference) workload.PodPatch {
	return workload.PodPatch{IfUnchanged: true, Annotations: map[string]*string{
		workload.HolderAnnotation: encode(holder),
		CostAnnotation:            new(pod.Annotations[corev1.PodDeletionCost]),
		corev1.PodDeletionCost:    new(strconv.Itoa(lowestCost)),
	}}
}

func spare(pod *corev1.Pod) workload.PodPatch {
	patch := forget(CostAnnotation)
	// A cost that someone has written since is theirs.
	if deletionCost(pod) == lowestCost {
		patch.Annotations[corev1.PodDeletionCost] = nil
		if cost, err := strconv.ParseInt(pod.Annotations[CostAnnotation], 10, 32); err == nil {
			patch.Annotations[corev1.PodDeletionCost] = new(strconv.FormatInt(cost, 10))
		}
	}
	return patch
}

func forget(annotation string) workload.PodPatch {
	return workload.PodPatch{Annotations: map[string]*string{annotation: nil}}
}

func encode(value any) *string {
	text, _ := json.Marshal(value) // Strings and quantities cannot fail.
	return new(string(text))
}

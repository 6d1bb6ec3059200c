package pods

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

// Alive reports whether a pod has neither finished nor been told to go.
func Alive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

// State returns whether a pod is Online, Cutoff or Standby.
func State(pod *corev1.Pod) kapacity.PodState {
	switch state := kapacity.PodState(pod.Labels[kapacity.PodStateLabel]); state {
	case kapacity.PodStateCutoff, kapacity.PodStateStandby:
		return state
	default:
		return kapacity.PodStateOnline
	}
}

// Ready returns whether a pod is ready, and since when it has or has not been.
func Ready(pod *corev1.Pod) (ready bool, since time.Time) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		}
	}
	return false, time.Time{}
}

// Containers returns a copy of those that run as long as the pod does: its own, and its native sidecars.
func Containers(pod *corev1.Pod) []corev1.Container {
	containers := slices.Clone(pod.Spec.Containers)
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			containers = append(containers, c)
		}
	}
	return containers
}

// Running counts the running pods in each state, ready or not.
func Running(all []*corev1.Pod) map[kapacity.PodState]int32 {
	counts := map[kapacity.PodState]int32{}
	for _, pod := range all {
		if Alive(pod) && pod.Status.Phase == corev1.PodRunning {
			counts[State(pod)]++
		}
	}
	return counts
}

// A Fleet is the part of a workload that is meant to carry its load.
type Fleet struct {
	// Replicas is how many there should be. During a rollout there are more or fewer.
	Replicas int32
	Pods     []*corev1.Pod
}

// Online leaves out the pods of a workload that are gone or take no traffic.
func Online(replicas int32, all []*corev1.Pod) Fleet {
	fleet := Fleet{Replicas: replicas}
	for _, pod := range all {
		switch {
		case !Alive(pod):
		case State(pod) == kapacity.PodStateOnline:
			fleet.Pods = append(fleet.Pods, pod)
		default:
			fleet.Replicas--
		}
	}
	// Parked pods outlast for a moment the count that removes them, and must not be taken off it twice.
	fleet.Replicas = max(fleet.Replicas, min(replicas, int32(len(fleet.Pods))))
	return fleet
}

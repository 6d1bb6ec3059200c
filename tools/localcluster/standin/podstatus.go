package standin

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// report sets the pod's status. Containers run at once and pass their
// readiness probes after the start-up time. They always have the resources of
// the spec, so a resize is carried out as soon as it is seen.
func (s sandbox) report(pod *corev1.Pod, now time.Time) {
	started := metav1.NewTime(s.started).Rfc3339Copy()
	warm := !now.Before(s.readyAt)

	status := &pod.Status
	status.Phase, status.StartTime = corev1.PodRunning, &started
	status.PodIP, status.PodIPs = s.ip, []corev1.PodIP{{IP: s.ip}}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		report := runningStatus(container, started, true)
		if !isSidecar(container) {
			report.Started = new(false)
			report.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: started, FinishedAt: started}}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, report)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, runningStatus(container, started, warm))
	}

	gated := slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool { return !holds(pod, gate.ConditionType) })
	setCondition(status, corev1.PodInitialized, true, now)
	setCondition(status, corev1.ContainersReady, warm, now)
	setCondition(status, corev1.PodReady, warm && !gated, now)
}

func runningStatus(container corev1.Container, started metav1.Time, ready bool) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:               container.Name,
		Image:              container.Image,
		Ready:              ready,
		Started:            new(true),
		State:              corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		Resources:          &container.Resources,
		AllocatedResources: container.Resources.Requests,
	}
}

func isSidecar(init corev1.Container) bool {
	return init.RestartPolicy != nil && *init.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, value bool, now time.Time) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	if value {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}

func holds(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

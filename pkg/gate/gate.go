// Package gate is the readiness gate by which a running pod is taken out of its
// Services: how to read it, how to switch it, and the webhook that adds it.
package gate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Condition is the gate's pod condition. A pod that has the gate is ready only while it is True.
	Condition corev1.PodConditionType = "kapacitystack.io/online"
	// InjectLabel asks the webhook for the gate, when it is "true".
	InjectLabel = "kapacitystack.io/inject-pod-readiness-gate"
)

// Has reports whether a pod has the gate. None can be added once the pod exists.
func Has(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: Condition})
}

// Closed reports whether the gate has been told to keep traffic away.
func Closed(pod *corev1.Pod) bool {
	c := condition(pod)
	return Has(pod) && c != nil && c.Status != corev1.ConditionTrue
}

// Unset reports whether a pod has the gate without its condition, and so cannot become ready.
func Unset(pod *corev1.Pod) bool {
	return Has(pod) && condition(pod) == nil
}

// Switched returns the condition that opens or closes the gate.
func Switched(open bool, now time.Time) corev1.PodCondition {
	c := corev1.PodCondition{Type: Condition, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	if open {
		c.Status = corev1.ConditionTrue
	}
	return c
}

func condition(pod *corev1.Pod) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == Condition }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

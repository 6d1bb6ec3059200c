// Package podtest builds pods for tests.
package podtest

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Now is the instant that the pods' ages are counted back from.
var Now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

// An Option changes a pod.
type Option func(*corev1.Pod)

// New returns a pod of namespace shop that has been ready for most of an hour.
// Its one container, app, requests one core and 1Gi.
func New(name string, options ...Option) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container("app", "1")}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	Aged(time.Hour)(pod)
	Ready(true, 59*time.Minute)(pod)
	for _, option := range options {
		option(pod)
	}
	return pod
}

func container(name, cpu string) corev1.Container {
	c := corev1.Container{Name: name}
	if cpu != "" {
		c.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse("1Gi")}
	}
	return c
}

// Aged says how long ago the pod was created and started.
func Aged(age time.Duration) Option {
	return func(pod *corev1.Pod) {
		pod.CreationTimestamp = metav1.NewTime(Now.Add(-age))
		pod.Status.StartTime = new(pod.CreationTimestamp)
	}
}

// Ready says whether the pod is ready, and for how long that has been so.
func Ready(ready bool, span time.Duration) Option {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(Now.Add(-span))}}
	}
}

// Starting makes the pod a running one that has yet to be ready.
func Starting(pod *corev1.Pod) {
	Aged(20 * time.Second)(pod)
	Ready(false, 20*time.Second)(pod)
}

// Pending makes the pod one that no node has taken.
func Pending(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} }

// Terminating makes the pod one that has been told to go.
func Terminating(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(Now)) }

// Phase sets the pod's phase.
func Phase(phase corev1.PodPhase) Option {
	return func(pod *corev1.Pod) { pod.Status.Phase = phase }
}

// Label sets one label.
func Label(key, value string) Option {
	return func(pod *corev1.Pod) { pod.Labels[key] = value }
}

// OwnedBy sets the pod's controller.
func OwnedBy(apiVersion, kind, name string) Option {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)}}
	}
}

// Requesting sets the CPU request of app. Here and below, an empty one means no requests at all.
func Requesting(cpu string) Option {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0] = container("app", cpu) }
}

// Container adds a container.
func Container(name, cpu string) Option {
	return func(pod *corev1.Pod) { pod.Spec.Containers = append(pod.Spec.Containers, container(name, cpu)) }
}

// InitContainer adds an init container, which keeps running if it is a sidecar.
func InitContainer(name, cpu string, sidecar bool) Option {
	return func(pod *corev1.Pod) {
		c := container(name, cpu)
		if sidecar {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, c)
	}
}

package metric

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Containers returns the containers of a pod whose use counts towards a resource metric.
func (m Metric) Containers(pod *corev1.Pod) []corev1.Container {
	return slices.DeleteFunc(pods.Containers(pod), func(c corev1.Container) bool { return m.Container != "" && c.Name != m.Container })
}

// Capacity returns how much of the metric a pod serves when it is on target.
// It has no meaning for a Value target.
func (m Metric) Capacity(pod *corev1.Pod) (float64, error) {
	if !m.IsUtilization() {
		return m.Target, nil
	}
	request, err := m.request(pod)
	return m.Target * request, err
}

func (m Metric) request(pod *corev1.Pod) (float64, error) {
	name := corev1.ResourceName(m.Name)
	if m.Container == "" && pod.Spec.Resources != nil {
		if whole := pod.Spec.Resources.Requests[name]; whole.Sign() > 0 {
			return whole.AsApproximateFloat64(), nil
		}
	}
	containers := m.Containers(pod)
	if len(containers) == 0 {
		return 0, fmt.Errorf("pod %s has no container %s", pod.Name, m.Container)
	}
	var sum float64
	for _, c := range containers {
		request, ok := c.Resources.Requests[name]
		if !ok {
			return 0, fmt.Errorf("container %s of pod %s has no %s request: give it one, or use a ContainerResource metric or an averageValue target",
				c.Name, pod.Name, name)
		}
		sum += request.AsApproximateFloat64()
	}
	if sum == 0 {
		return 0, fmt.Errorf("pod %s requests no %s, so its utilization has no meaning", pod.Name, name)
	}
	return sum, nil
}

// PodUse adds up a pod's use of a resource from that of its containers. It is
// false if one of them has no value, since the rest would pass for a light load.
func (m Metric) PodUse(pod *corev1.Pod, byContainer map[string]float64) (float64, bool) {
	containers := m.Containers(pod)
	var sum float64
	for _, c := range containers {
		use, ok := byContainer[c.Name]
		if !ok || !series.Measured(use) {
			return 0, false
		}
		sum += use
	}
	return sum, len(containers) > 0
}

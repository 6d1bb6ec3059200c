// Package metric gives the five kinds of HPA metric one checked form.
package metric

import (
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A Metric is a quantity and the level at which to keep it.
type Metric struct {
	Source autoscalingv2.MetricSourceType
	// Name is cpu or memory for a resource, and otherwise the metric's own.
	Name string
	// Container is empty unless Source is ContainerResource.
	Container string
	// Selector narrows a Pods, Object or External metric. It is never nil.
	Selector labels.Selector
	// Object is what an Object metric describes.
	Object autoscalingv2.CrossVersionObjectReference

	TargetType autoscalingv2.MetricTargetType
	// Target is finite and, but for a threshold, above zero. A utilization is a share, not a percentage.
	Target float64
}

// IsResource reports whether the metric is the CPU or memory use of containers.
func (m Metric) IsResource() bool {
	return m.Source == autoscalingv2.ResourceMetricSourceType || m.Source == autoscalingv2.ContainerResourceMetricSourceType
}

// IsCPU reports whether the metric is the CPU use of containers.
func (m Metric) IsCPU() bool {
	return m.IsResource() && m.Name == string(corev1.ResourceCPU)
}

// IsUtilization reports whether the target is a share of the pods' requests.
func (m Metric) IsUtilization() bool {
	return m.TargetType == autoscalingv2.UtilizationMetricType
}

// IsPerPod reports whether each pod has a value of its own.
func (m Metric) IsPerPod() bool {
	return m.IsResource() || m.Source == autoscalingv2.PodsMetricSourceType
}

// String names the metric in a sentence.
func (m Metric) String() string {
	switch {
	case m.Container != "":
		return fmt.Sprintf("%s of container %s", m.Name, m.Container)
	case m.Object.Name != "":
		return fmt.Sprintf("%s of %s %s", m.Name, m.Object.Kind, m.Object.Name)
	case !m.Selector.Empty():
		return fmt.Sprintf("%s{%s}", m.Name, m.Selector)
	}
	return m.Name
}

// Format words a value that is in the same terms as the target.
func (m Metric) Format(value float64) string {
	if m.IsUtilization() {
		return fmt.Sprintf("%.0f%% of requests", 100*value)
	}
	amount := fmt.Sprintf("%.4g", value)
	switch {
	case m.IsCPU():
		amount += " cores"
	case m.IsResource():
		amount = fmt.Sprintf("%.0fMi", value/(1<<20))
	}
	if m.TargetType == autoscalingv2.AverageValueMetricType {
		return amount + " a pod"
	}
	return amount
}

// A Sample is one pod's value. CPU is in cores and memory in bytes.
type Sample struct {
	Value float64
	// Since is the beginning of the span that the value describes.
	Since time.Time
}

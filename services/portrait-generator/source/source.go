// Package source reads the current values of metrics, from the Kubernetes metrics APIs or from Prometheus.
package source

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// Timeout bounds each read.
const Timeout = 8 * time.Second

// ErrNoValue means that the source answered, and had nothing.
var ErrNoValue = errors.New("it has no current value")

// A Target is the workload that a metric is read for.
type Target struct {
	Ref      workload.Ref
	Selector labels.Selector
	Pods     []*corev1.Pod
}

// A Source leaves out what is stale. It is safe for concurrent use.
type Source interface {
	// PodSamples returns a per-pod metric by pod name. Nobody may change the map.
	PodSamples(ctx context.Context, m metric.Metric, target Target) (map[string]metric.Sample, error)
	// Total returns an Object or External metric.
	Total(ctx context.Context, m metric.Metric, target Target) (float64, error)
}

// podUse is a pod's use of one resource.
type podUse struct {
	byContainer map[string]float64
	since       time.Time
}

func sumContainers(m metric.Metric, pods []*corev1.Pod, uses map[string]podUse) map[string]metric.Sample {
	samples := map[string]metric.Sample{}
	for _, pod := range pods {
		if value, ok := m.PodUse(pod, uses[pod.Name].byContainer); ok {
			samples[pod.Name] = metric.Sample{Value: value, Since: uses[pod.Name].since}
		}
	}
	return samples
}

package metric

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Mean returns a per-pod metric in the same terms as its target, over the pods that have a sample.
func (m Metric) Mean(all []*corev1.Pod, samples map[string]Sample) (float64, error) {
	var sum, weight float64
	for _, pod := range all {
		sample, ok := samples[pod.Name]
		if !ok || !series.Measured(sample.Value) {
			continue
		}
		share := 1.0
		if m.IsUtilization() {
			var err error
			if share, err = m.request(pod); err != nil {
				return 0, err
			}
		}
		sum, weight = sum+sample.Value, weight+share
	}
	if weight == 0 {
		return 0, errors.New("no pod has a current sample")
	}
	return sum / weight, nil
}

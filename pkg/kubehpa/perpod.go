package kubehpa

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Why a per-pod metric has no proposal.
var (
	ErrNoSamples = errors.New("no pod has a current sample")
	ErrWarmingUp = errors.New("the pods have just started, and their samples still show it")
)

// A group is the pods whose samples deserve the same trust.
type group struct {
	count, capacity, use float64
}

func (g *group) add(capacity, use float64) {
	g.count++
	g.capacity += capacity
	g.use += use
}

// FromPods proposes a count from the samples of a per-pod metric, by pod name.
func (s Settings) FromPods(m metric.Metric, fleet pods.Fleet, samples map[string]metric.Sample, now time.Time) (Proposal, error) {
	if fleet.Replicas == 0 {
		return Proposal{Replicas: 1}, nil // Only a pod can tell whether there is load.
	}
	var measured, unmeasured, starting group
	cause := ErrNoReadyPod
	for _, pod := range fleet.Pods {
		capacity, err := m.Capacity(pod)
		if err != nil {
			return Proposal{}, err
		}
		sample, ok := samples[pod.Name]
		ready, _ := pods.Ready(pod)
		switch {
		case pod.Status.Phase == corev1.PodPending:
			starting.add(capacity, 0)
		case !ok || !series.Measured(sample.Value):
			unmeasured.add(capacity, 0)
			cause = ErrNoSamples
		case (m.IsCPU() || !ready) && s.neverServed(pod, now):
			starting.add(capacity, 0)
		case m.IsCPU() && s.showsStartup(pod, sample, now):
			unmeasured.add(capacity, 0)
			cause = ErrWarmingUp
		default:
			measured.add(capacity, sample.Value)
		}
	}
	if measured.count == 0 {
		return Proposal{}, cause
	}
	ratio := measured.use / measured.capacity
	return Proposal{Replicas: s.cautiously(m, fleet.Replicas, measured, unmeasured, starting), Actual: ratio * m.Target}, nil
}

// cautiously assumes of each pod without a sample whatever speaks against a change.
func (s Settings) cautiously(m metric.Metric, current int32, measured, unmeasured, starting group) int32 {
	rising := measured.use > measured.capacity
	count, capacity, use := measured.count+unmeasured.count, measured.capacity+unmeasured.capacity, measured.use
	switch {
	case rising:
		count, capacity = count+starting.count, capacity+starting.capacity
	case m.IsUtilization():
		use += unmeasured.capacity * max(1, 1/m.Target) // All that they request.
	default:
		use += unmeasured.capacity
	}
	ratio := use / capacity
	if rising != (ratio > 1) {
		return current
	}
	if !rising {
		count = max(count, float64(current))
	}
	return s.settle(current, ratio, ratio*count)
}

// neverServed reports whether a pod is still on its way to being ready for the first time.
func (s Settings) neverServed(pod *corev1.Pod, now time.Time) bool {
	ready, since := pods.Ready(pod)
	if pod.Status.StartTime == nil || since.IsZero() {
		return true
	}
	return !ready && (s.initializing(pod, now) || since.Before(pod.Status.StartTime.Add(s.InitialReadinessDelay)))
}

// showsStartup reports whether a sample reaches back to before a new pod was ready.
func (s Settings) showsStartup(pod *corev1.Pod, sample metric.Sample, now time.Time) bool {
	_, since := pods.Ready(pod)
	return s.initializing(pod, now) && sample.Since.Before(since)
}

func (s Settings) initializing(pod *corev1.Pod, now time.Time) bool {
	return now.Before(pod.Status.StartTime.Add(s.CPUInitializationPeriod))
}

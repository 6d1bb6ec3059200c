// Package kubehpa proposes a replica count from current metrics, by the rules
// of the Kubernetes 1.25 HPA's replica calculator.
//
// It departs from them only so that a rollout alone never changes the count:
//
//   - A proposal never moves against the usage ratio.
//   - The tolerance also applies to the total load over the wanted replicas,
//     which surge pods do not dilute.
//   - On the way down, replicas that are absent or starting count as being as
//     busy as the rest: samples lag, and memory does not move to the survivors.
//   - A pod that has yet to serve is left out of every metric, not just of CPU.
//   - A ready pod whose CPU sample is too early to trust counts as unmeasured,
//     not as idle.
package kubehpa

import (
	"errors"
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Settings tune the calculator.
type Settings struct {
	// Tolerance is how far the usage ratio may be from 1 before the count changes.
	Tolerance float64
	// CPUInitializationPeriod is how long after a pod's start its CPU samples may show the start-up.
	CPUInitializationPeriod time.Duration
	// InitialReadinessDelay is how soon after its start an unready pod must have become so, to count as never ready.
	InitialReadinessDelay time.Duration
}

// Defaults are the HPA's own settings.
var Defaults = Settings{Tolerance: 0.1, CPUInitializationPeriod: 5 * time.Minute, InitialReadinessDelay: 30 * time.Second}

// A Proposal is the count that one metric asks for.
type Proposal struct {
	// Replicas is at least 1.
	Replicas int32
	// Actual is the metric's value, in the same terms as its target.
	Actual float64
}

// ErrNoReadyPod means that no pod serves, so that nothing says what one can serve.
var ErrNoReadyPod = errors.New("no pod is ready")

// FromTotal proposes a count from the value of an Object or External metric.
func (s Settings) FromTotal(m metric.Metric, fleet pods.Fleet, total float64) (Proposal, error) {
	if !series.Measured(total) {
		return Proposal{}, errors.New("its value is NaN, infinite or negative")
	}
	ratio := total / m.Target
	if fleet.Replicas == 0 {
		return Proposal{Replicas: max(1, pods.Enough(ratio)), Actual: total}, nil
	}
	if m.TargetType == autoscalingv2.AverageValueMetricType {
		replicas := float64(fleet.Replicas)
		return Proposal{Replicas: s.settle(fleet.Replicas, ratio/replicas, ratio), Actual: total / replicas}, nil
	}
	var serving int32
	for _, pod := range fleet.Pods {
		if ready, _ := pods.Ready(pod); ready {
			serving++
		}
	}
	if serving == 0 {
		return Proposal{}, ErrNoReadyPod
	}
	// The value may or may not depend on how many serve, so take the count that speaks against a change.
	carriers := max(serving, fleet.Replicas)
	if ratio > 1 {
		carriers = min(serving, fleet.Replicas)
	}
	return Proposal{Replicas: s.settle(fleet.Replicas, ratio, ratio*float64(carriers)), Actual: total}, nil
}

// settle returns the count for a load, in pods' worth, given the usage ratio that it was found at.
func (s Settings) settle(current int32, ratio, load float64) int32 {
	wanted := pods.Enough(load)
	if s.tolerates(ratio) || s.tolerates(load/float64(current)) || (ratio > 1) != (wanted > current) {
		wanted = current
	}
	return max(1, wanted)
}

func (s Settings) tolerates(ratio float64) bool {
	const roundingNoise = 1e-9 // 55% against 50% is just inside a tolerance of 0.1
	return math.Abs(ratio-1) <= s.Tolerance+roundingNoise
}

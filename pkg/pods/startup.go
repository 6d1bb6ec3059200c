package pods

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A pod records only its last change of readiness. One that came later than this was a recovery, not a start.
const longestStartup = 30 * time.Minute

// Startup measures the time from a pod's creation until it is ready, as the
// upper quartile of the pods that show it. It is false when none does.
func Startup(all []*corev1.Pod) (time.Duration, bool) {
	var spans []time.Duration
	for _, pod := range all {
		ready, since := Ready(pod)
		restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
		if span := since.Sub(pod.CreationTimestamp.Time); ready && !restarted && span <= longestStartup {
			spans = append(spans, max(0, span))
		}
	}
	if len(spans) == 0 {
		return 0, false
	}
	slices.Sort(spans)
	return spans[len(spans)*3/4], true
}

package standin

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
)

const (
	// IdleCores is the CPU use of a container that carries no load.
	IdleCores = 0.002
	// ContainerMemoryBytes is the working set of every container.
	ContainerMemoryBytes = 64 << 20

	meterInterval = 500 * time.Millisecond
)

// The meter spreads each workload's demand over its ready pods, and counts the CPU time that they use.
type meter struct {
	pods      corelisters.PodLister
	annotated func(Workload) Curve

	mu          sync.Mutex
	loads       map[Workload]Curve
	forerunners map[Workload]*forerunner
	counters    map[containerID]float64
	readAt      time.Time
}

type containerID struct {
	pod  types.UID
	name string
}

// A reading is the use of all running pods at an instant.
type reading struct {
	at          time.Time
	pods        []podUsage
	forerunners []Forerunner
}

type podUsage struct {
	pod        *corev1.Pod
	containers []containerUsage
}

type containerUsage struct {
	name              string
	cores, cpuSeconds float64
}

func newMeter(pods corelisters.PodLister, annotated func(Workload) Curve) *meter {
	return &meter{pods: pods, annotated: annotated, loads: map[Workload]Curve{}, forerunners: map[Workload]*forerunner{}, readAt: time.Now()}
}

// SetLoad sets a workload's total demand, in cores, in place of its
// CPUAnnotation. Nil takes it back. The first container of each ready pod uses
// an equal share, up to its CPU limit if it has one.
func (m *meter) SetLoad(w Workload, demand Curve) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loads[w] = demand
}

// read brings the counters up to date. It asks for the time under its lock, so that they never run backwards.
func (m *meter) read(clock func() time.Time) reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := clock()
	pods, _ := m.pods.List(labels.Everything()) // A cache cannot fail.
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	ready := map[Workload]int{}
	for _, pod := range pods {
		if serves(pod) {
			ready[workloadOf(pod)]++
		}
	}

	r := reading{at: now}
	counters := make(map[containerID]float64, len(m.counters))
	for _, pod := range pods {
		usage := podUsage{pod: pod}
		for i, container := range runningContainers(pod) {
			cores := IdleCores
			if w := workloadOf(pod); i == 0 && serves(pod) {
				if demand := m.demand(w); demand != nil {
					cores = throttle(container, coresAt(demand, now)/float64(ready[w]))
				}
			}
			id := containerID{pod.UID, container.Name}
			counters[id] = m.counters[id] + cores*now.Sub(m.readAt).Seconds()
			usage.containers = append(usage.containers, containerUsage{container.Name, cores, counters[id]})
		}
		r.pods = append(r.pods, usage)
	}
	r.forerunners = m.advanceForerunners(now, ready)
	m.counters, m.readAt = counters, now
	return r
}

func (m *meter) demand(w Workload) Curve {
	if demand := m.loads[w]; demand != nil {
		return demand
	}
	return m.annotated(w)
}

// coresAt keeps NaN and negative values out of the counters, which would never recover.
func coresAt(demand Curve, t time.Time) float64 {
	if demand != nil {
		if cores := demand(t); cores > 0 {
			return cores
		}
	}
	return 0
}

func throttle(container corev1.Container, cores float64) float64 {
	if limit := container.Resources.Limits.Cpu(); !limit.IsZero() {
		return min(cores, limit.AsApproximateFloat64())
	}
	return cores
}

func serves(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && holds(pod, corev1.PodReady) }

func runningContainers(pod *corev1.Pod) []corev1.Container {
	containers := slices.Clip(pod.Spec.Containers)
	for _, init := range pod.Spec.InitContainers {
		if isSidecar(init) {
			containers = append(containers, init)
		}
	}
	return containers
}

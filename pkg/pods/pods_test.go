package pods_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
)

func TestEnoughRoundsUpAndSaturates(t *testing.T) {
	for load, want := range map[float64]int32{
		-1: 0, 0: 0, 0.001: 1, 3: 3, math.Nextafter(3, 4): 3, 3.001: 4,
		math.MaxInt32 - 0.5: math.MaxInt32, 1e10: math.MaxInt32, 1e300: math.MaxInt32, math.Inf(1): math.MaxInt32,
	} {
		if got := pods.Enough(load); got != want {
			t.Errorf("Enough(%v) = %d, want %d", load, got, want)
		}
	}
}

func TestOnlyLivingOnlinePodsCarryLoad(t *testing.T) {
	state := func(s string) podtest.Option { return podtest.Label(kapacity.PodStateLabel, s) }
	all := []*corev1.Pod{
		podtest.New("plain"), podtest.New("mislabelled", state("Asleep")), podtest.New("pending", podtest.Pending),
		podtest.New("cutoff", state("Cutoff")), podtest.New("standby", state("Standby")),
		podtest.New("going", podtest.Terminating, state("Cutoff")),
		podtest.New("evicted", podtest.Phase(corev1.PodFailed)), podtest.New("done", podtest.Phase(corev1.PodSucceeded)),
	}
	if diff := cmp.Diff(pods.Fleet{Replicas: 3, Pods: all[:3]}, pods.Online(5, all)); diff != "" {
		t.Error(diff)
	}
	if got := pods.Online(3, all).Replicas; got != 3 {
		t.Errorf("while the parked pods are being removed, %d are online", got)
	}
	if got := pods.Online(1, all[3:]).Replicas; got != 0 {
		t.Errorf("with more pods cut off than wanted, %d are online", got)
	}
	if diff := cmp.Diff(map[kapacity.PodState]int32{"Online": 2, "Cutoff": 1, "Standby": 1}, pods.Running(all)); diff != "" {
		t.Error(diff)
	}
}

func TestStartupIsMeasuredFromFirstStartsOnly(t *testing.T) {
	took := func(d time.Duration) podtest.Option { return podtest.Ready(true, time.Hour-d) }
	restarted := func(pod *corev1.Pod) { pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}} }
	all := []*corev1.Pod{
		podtest.New("recovered", took(50*time.Minute)), podtest.New("restarted", took(20*time.Minute), restarted), podtest.New("starting", podtest.Starting),
	}
	if span, ok := pods.Startup(all); ok {
		t.Errorf("pods that show no start gave %v", span)
	}
	for _, seconds := range []time.Duration{600, 10, 40, 30, 20} {
		all = append(all, podtest.New("started", took(seconds*time.Second)))
	}
	if span, ok := pods.Startup(all); !ok || span != 40*time.Second {
		t.Errorf("got %v, %v; want the upper quartile, 40s", span, ok)
	}
}

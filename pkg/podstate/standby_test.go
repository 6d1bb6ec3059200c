package podstate_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
)

func TestStandbyLowersOnlyTheCPURequestsThatLastAndComesAfterTheCut(t *testing.T) {
	f := newFleet(1)
	pod := newPod(0, podtest.Container("tiny", "5m"), podtest.Container("free", ""),
		podtest.InitContainer("setup", "2", false), podtest.InitContainer("proxy", "200m", true))
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
	f.Pods[0] = pod
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			got = append(got, cpuOf(c))
		}
		if app := pod.Spec.Containers[0].Resources; !slices.Equal(got, want) || app.Limits.Cpu().String() != "2" || app.Requests.Memory().String() != "1Gi" {
			t.Errorf("got %v and %v, want %v", got, app, want)
		}
	}
	f.settle(counts(0, 0, 1))
	expect("10m", "5m", "0", "2", "10m")
	f.StandbyCPU = resource.MustParse("500m")
	f.settle(counts(0, 0, 1))
	expect("500m", "5m", "0", "2", "200m")
	f.settle(counts(1, 0, 0))
	expect("1", "5m", "0", "2", "200m")

	want := []podstate.Verb{podstate.Cut, podstate.Save, podstate.Shrink, podstate.Rest, podstate.Shrink, podstate.Grow, podstate.Note, podstate.Serve, podstate.Note}
	if got := f.verbs[pod.Name]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPodThatShrinkingWouldHarmStaysCutOff(t *testing.T) {
	for name, option := range map[string]podtest.Option{
		"guaranteed":          func(pod *corev1.Pod) { pod.Status.QOSClass = corev1.PodQOSGuaranteed },
		"pod-level resources": func(pod *corev1.Pod) { pod.Spec.Resources = &corev1.ResourceRequirements{} },
		"restarted by a resize": func(pod *corev1.Pod) {
			pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}}
		},
	} {
		f := newFleet(1)
		option(f.Pods[0])
		action := f.Next(f.settle(counts(0, 0, 1)).Goals[0], podtest.Now)
		if f.String() != "C" || cpuOf(f.Pods[0].Spec.Containers[0]) != "1" || action.Verb != podstate.StayCutoff || action.Why == "" {
			t.Errorf("%s: the pod is %s, with %+v", name, f, action)
		}
	}
}

func TestTrafficWaitsForTheNodeToRestoreResources(t *testing.T) {
	pending := func(reason string, age time.Duration, generation int64) corev1.PodCondition {
		return corev1.PodCondition{Type: corev1.PodResizePending, Reason: reason, LastTransitionTime: metav1.NewTime(podtest.Now.Add(-age)), ObservedGeneration: generation}
	}
	for name, c := range map[string]struct {
		condition corev1.PodCondition
		want      podstate.Verb
	}{
		"no word yet":               {corev1.PodCondition{}, podstate.Await},
		"put off for a moment":      {pending(corev1.PodReasonDeferred, time.Second, 3), podstate.Await},
		"put off for long":          {pending(corev1.PodReasonDeferred, time.Minute, 3), podstate.Replace},
		"infeasible":                {pending(corev1.PodReasonInfeasible, 0, 3), podstate.Replace},
		"said of an earlier resize": {pending(corev1.PodReasonInfeasible, 0, 2), podstate.Await},
	} {
		f := newFleet(1)
		f.settle(counts(0, 0, 1))
		pod := f.Pods[0]
		pod.Generation, pod.Status.Conditions = 3, append(pod.Status.Conditions, c.condition)
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Resources: pod.Spec.Containers[0].Resources.DeepCopy()}}
		f.settle(counts(1, 0, 0))
		if got := f.Next(podstate.Goal{Pod: pod, State: kapacity.PodStateOnline}, podtest.Now).Verb; got != c.want || !podstate.Parked(pod) {
			t.Errorf("%s: got %q for a pod that is %s, want %q", name, got, f, c.want)
		}
	}
}

func TestAPodIsReplacedOnlyOnceTheLastReplacementServes(t *testing.T) {
	for kind, f := range map[string]*fleet{"Deployment": newFleet(3), "StatefulSet": newSet(3)} {
		f.settle(counts(1, 0, 2))
		if !f.Replaceable(f.Pods[1]) {
			t.Errorf("%s: the first is not replaced", kind)
		}
		serving := f.Pods[0]
		if f.Pods[0] = newPod(0, podtest.Starting, podtest.Aged(100*time.Hour)); f.Set == nil && !f.Replaceable(f.Pods[1]) {
			t.Errorf("%s: an old pod that fails its probe holds up the first", kind)
		}
		f.Pods[0] = serving
		for stage, pod := range map[string]*corev1.Pod{
			"terminating": newPod(1, podtest.Terminating), "pending": newPod(1, podtest.Pending), "starting": newPod(1, podtest.Starting), "ready": newPod(1),
		} {
			pod.CreationTimestamp.Time = podtest.Now
			if f.Pods[1] = pod; f.Replaceable(f.Pods[2]) != (stage == "ready") {
				t.Errorf("%s: wrong while the replacement is %s", kind, stage)
			}
		}
	}
}

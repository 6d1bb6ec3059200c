package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

func TestAWriteToAPodPatchesOneConditionAndIsSeenBeforeTheWatchBringsIt(t *testing.T) {
	pod := podtest.New("web-1", ofDeployment("web", "abc"))
	pod.UID, pod.ResourceVersion = "7", "9"
	s := newAPIServer(t, pod)
	if _, err := s.cache.PatchPod(t.Context(), pod, workload.PodPatch{Condition: new(gate.Switched(false, podtest.Now))}); err != nil {
		t.Fatal(err)
	}
	const want = `{"metadata":{"uid":"7"},"status":{"conditions":[` +
		`{"type":"kapacitystack.io/online","status":"False","lastProbeTime":null,"lastTransitionTime":"2026-03-02T12:00:00Z"}]}}`
	if got := s.statusPatch.Load(); got != "application/strategic-merge-patch+json "+want {
		t.Errorf("sent %s", got)
	}
	if got := s.cache.Pods(web, labels.Everything()); len(got) != 1 || got[0].ResourceVersion != "10" {
		t.Errorf("the cache shows %v", got)
	}
}

func TestEachPodHasOneWorkloadThatUndoesItsState(t *testing.T) {
	heldBy := func(holder string) podtest.Option {
		return func(pod *corev1.Pod) { pod.Annotations = map[string]string{workload.HolderAnnotation: holder} }
	}
	s := newAPIServer(t,
		podtest.New("plain", ofDeployment("web", "abc")),
		podtest.New("garbled", ofDeployment("web", "abc"), heldBy("{")),
		podtest.New("indirect", ofDeployment("web", "abc"), heldBy(`{"apiVersion":"example.com/v1","kind":"Canary","name":"web"}`)))
	canary := workload.Ref{Namespace: "shop", Kind: workload.Kind{Group: "example.com", Kind: "canary"}, Name: "web"}
	s.awaitChange(t, canary)
	for ref, want := range map[workload.Ref]int{web: 2, canary: 1, {Namespace: "shop", Kind: workload.ReplicaSet, Name: "web-abc"}: 0} {
		if got := len(s.cache.PodsHeldBy(ref)); got != want {
			t.Errorf("%s holds %d pods, want %d", ref, got, want)
		}
	}
}

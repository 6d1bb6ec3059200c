package e2e

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gate"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// parkable returns a workload named web whose pods ask for the readiness gate, and its Service.
func parkable(kind string, replicas int) string {
	return strings.Replace(app(kind, "web", replicas), "{labels: {app: web}}", `{labels: {app: web, `+gate.InjectLabel+`: "true"}}`, 1) +
		"---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"
}

// parking returns a profile for the workload named web.
func parking(kind string, online, cutoff, standby int, fields ...string) string {
	counts := fmt.Sprintf("onlineReplicas: %d, cutoffReplicas: %d, standbyReplicas: %d", online, cutoff, standby)
	return strings.Replace(profile("web", "web", strings.Join(append(fields, counts), ", ")), "kind: Deployment", "kind: "+kind, 1)
}

func (t tenant) webPods() []*corev1.Pod {
	t.Helper()
	list, err := t.cluster.Client.CoreV1().Pods(t.namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
	must(t.T, err)
	var alive []*corev1.Pod
	for i := range list.Items {
		if pods.Alive(&list.Items[i]) {
			alive = append(alive, &list.Items[i])
		}
	}
	return alive
}

func (t tenant) webPodsIn(state kapacity.PodState) (names []string) {
	t.Helper()
	for _, pod := range t.webPods() {
		if pods.State(pod) == state {
			names = append(names, pod.Name)
		}
	}
	return names
}

// labelledAs checks how many pods of web are in each state.
func (t tenant) labelledAs(online, cutoff, standby int32) check {
	return func() error {
		in := pods.Running(t.webPods())
		got := pods.Counts{Online: in[kapacity.PodStateOnline], Cutoff: in[kapacity.PodStateCutoff], Standby: in[kapacity.PodStateStandby]}
		if want := (pods.Counts{Online: online, Cutoff: cutoff, Standby: standby}); got != want {
			return fmt.Errorf("the pods are %s, want %s", got, want)
		}
		return nil
	}
}

// parkedAs also checks that the Service sends traffic to the Online pods, and to no others.
func (t tenant) parkedAs(online, cutoff, standby int32) check {
	return func() error {
		if err := t.labelledAs(online, cutoff, standby)(); err != nil {
			return err
		}
		list, err := t.cluster.Client.DiscoveryV1().EndpointSlices(t.namespace).
			List(t.Context(), metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=web"})
		if err != nil {
			return err
		}
		var served []string
		for _, slice := range list.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready {
					served = append(served, endpoint.TargetRef.Name)
				}
			}
		}
		slices.Sort(served)
		if want := t.webPodsIn(kapacity.PodStateOnline); !slices.Equal(served, want) {
			return fmt.Errorf("the Service sends traffic to %v, want %v", served, want)
		}
		return nil
	}
}

// webPodsAre checks that just these pods exist, with nothing of Bellows's left on them.
func (t tenant) webPodsAre(names ...string) check {
	return func() error {
		var got []string
		for _, pod := range t.webPods() {
			if got = append(got, pod.Name); podstate.Touched(pod) || pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 1000 {
				return fmt.Errorf("pod %s has %v, %v and %v", pod.Name, pod.Labels, pod.Annotations, pod.Spec.Containers[0].Resources)
			}
		}
		if !slices.Equal(got, names) {
			return fmt.Errorf("the pods are %v, want %v", got, names)
		}
		return nil
	}
}

func (t tenant) applied(reason string, words ...string) check {
	return t.condition(profiles, "web", string(kapacity.Applied), reason, words...)
}

func (t tenant) ensured() check {
	return t.condition(profiles, "web", string(kapacity.Ensured), kapacity.ReasonReplicaProfileEnsured)
}

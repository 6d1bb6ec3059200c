package workload

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
)

const ownerIndex = "owner"

// Selector returns the selector of a workload's pods.
func Selector(ref Ref, scale *autoscalingv1.Scale) (labels.Selector, error) {
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil {
		return nil, fmt.Errorf("the pod selector of %s is invalid: %w", ref, err)
	}
	if selector.Empty() {
		return nil, fmt.Errorf("the scale of %s has no pod selector", ref)
	}
	return selector, nil
}

// Owns reports whether a pod that has a workload's labels is really one of its own.
func (r Ref) Owns(pod *corev1.Pod) bool {
	owners := Owners(pod)
	if r.Kind.builtIn() {
		return slices.Contains(owners, r)
	}
	// Other kinds own their pods through objects that are not watched here.
	return len(owners) > 0 && owners[0].Kind != job
}

func (k Kind) builtIn() bool {
	return k == Deployment || k == StatefulSet || k == ReplicaSet || k == ReplicationController
}

// Pods returns a workload's pods, in the order of their names. They are shared: copy one before changing it.
func (c *Cache) Pods(ref Ref, selector labels.Selector) []*corev1.Pod {
	index, value := cache.NamespaceIndex, ref.Namespace
	if ref.Kind.builtIn() {
		index, value = ownerIndex, ref.ID()
	}
	items, _ := c.pods.GetIndexer().ByIndex(index, value) // It fails only for an unknown index.
	var pods []*corev1.Pod
	for _, item := range items {
		if pod := item.(*corev1.Pod); selector.Matches(labels.Set(pod.Labels)) && ref.Owns(pod) {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

func indexByOwner(item any) ([]string, error) {
	var ids []string
	for _, owner := range Owners(item.(*corev1.Pod)) {
		ids = append(ids, owner.ID())
	}
	return ids, nil
}

// slimPod keeps what Bellows reads of a pod, since every pod in the cluster is cached.
func slimPod(item any) (any, error) {
	pod := item.(*corev1.Pod)
	slim := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion, Labels: pod.Labels,
			OwnerReferences: pod.OwnerReferences, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{
			Containers: slimContainers(pod.Spec.Containers), InitContainers: slimContainers(pod.Spec.InitContainers), Resources: pod.Spec.Resources,
		},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, StartTime: pod.Status.StartTime},
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			slim.Status.Conditions = []corev1.PodCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		slim.Status.ContainerStatuses = append(slim.Status.ContainerStatuses, corev1.ContainerStatus{Name: c.Name, RestartCount: c.RestartCount})
	}
	return slim, nil
}

func slimContainers(containers []corev1.Container) (slim []corev1.Container) {
	for _, c := range containers {
		slim = append(slim, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
	}
	return slim
}

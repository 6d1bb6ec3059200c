package plugin

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"

	pluginv1 "github.com/bellows-autoscaler/bellows/gen/bellows/plugin/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

var errNotThePods = errors.New("its reply does not name each of the pods once")

// Sort returns the pods in the order in which they are to go.
func (r Registry) Sort(ctx context.Context, p kapacity.Plugin, target *pluginv1.Target, all []*corev1.Pod) (sorted []*corev1.Pod, err error) {
	err = r.call(ctx, p.Name, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		reply, err := pluginv1.NewPodSorterServiceClient(conn).Sort(ctx, &pluginv1.SortRequest{Target: target, Config: p.Config, Pods: toProto(all)})
		if err == nil {
			sorted, err = inOrder(all, reply.GetNames())
		}
		return err
	})
	return sorted, err
}

func inOrder(all []*corev1.Pod, names []string) (sorted []*corev1.Pod, _ error) {
	unplaced := map[string]*corev1.Pod{}
	for _, pod := range all {
		unplaced[pod.Name] = pod
	}
	for _, name := range names {
		if unplaced[name] == nil {
			return nil, errNotThePods
		}
		sorted = append(sorted, unplaced[name])
		delete(unplaced, name)
	}
	if len(unplaced) > 0 {
		return nil, errNotThePods
	}
	return sorted, nil
}

// TrafficOn has the pods take traffic.
func (r Registry) TrafficOn(ctx context.Context, p kapacity.Plugin, target *pluginv1.Target, all []*corev1.Pod) error {
	return r.call(ctx, p.Name, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		_, err := pluginv1.NewTrafficControllerServiceClient(conn).On(ctx, &pluginv1.OnRequest{Target: target, Config: p.Config, Pods: toProto(all)})
		return err
	})
}

// TrafficOff has the pods take no traffic.
func (r Registry) TrafficOff(ctx context.Context, p kapacity.Plugin, target *pluginv1.Target, all []*corev1.Pod) error {
	return r.call(ctx, p.Name, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		_, err := pluginv1.NewTrafficControllerServiceClient(conn).Off(ctx, &pluginv1.OffRequest{Target: target, Config: p.Config, Pods: toProto(all)})
		return err
	})
}

func toProto(all []*corev1.Pod) (messages []*pluginv1.Pod) {
	for _, pod := range all {
		ready, _ := pods.Ready(pod)
		messages = append(messages, &pluginv1.Pod{
			Name: pod.Name, Uid: string(pod.UID), Ip: pod.Status.PodIP, Node: pod.Spec.NodeName, Labels: pod.Labels, Ready: ready,
		})
	}
	return messages
}

// Package example is one small plug-in of each kind.
package example

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/bellows-autoscaler/bellows/gen/bellows/plugin/v1"
)

// Plugin is ready to use as its zero value.
type Plugin struct {
	pluginv1.UnimplementedPodSorterServiceServer
	pluginv1.UnimplementedTrafficControllerServiceServer
	pluginv1.UnimplementedStabilityCheckerServiceServer
	pluginv1.UnimplementedAlgorithmServiceServer

	drained sync.Map // The namespace/name of each pod that takes no traffic.
}

// Register adds all four services. A real plug-in needs only those that it is named for.
func (p *Plugin) Register(server grpc.ServiceRegistrar) {
	pluginv1.RegisterPodSorterServiceServer(server, p)
	pluginv1.RegisterTrafficControllerServiceServer(server, p)
	pluginv1.RegisterStabilityCheckerServiceServer(server, p)
	pluginv1.RegisterAlgorithmServiceServer(server, p)
}

// Sort puts first the pods with the lowest number in the label that config.label names. Pods without one go last.
func (*Plugin) Sort(_ context.Context, request *pluginv1.SortRequest) (*pluginv1.SortResponse, error) {
	rank := func(pod *pluginv1.Pod) int {
		if n, err := strconv.Atoi(pod.GetLabels()[request.GetConfig()["label"]]); err == nil {
			return n
		}
		return 1 << 30
	}
	response := &pluginv1.SortResponse{}
	for _, pod := range slices.SortedStableFunc(slices.Values(request.GetPods()), func(a, b *pluginv1.Pod) int { return cmp.Compare(rank(a), rank(b)) }) {
		response.Names = append(response.Names, pod.GetName())
	}
	return response, nil
}

// On is where a real plug-in would add the pods to its mesh or registry.
func (p *Plugin) On(_ context.Context, request *pluginv1.OnRequest) (*pluginv1.OnResponse, error) {
	for _, pod := range request.GetPods() {
		p.drained.Delete(request.GetTarget().GetNamespace() + "/" + pod.GetName())
	}
	return &pluginv1.OnResponse{}, nil
}

// Off is where it would take them out.
func (p *Plugin) Off(_ context.Context, request *pluginv1.OffRequest) (*pluginv1.OffResponse, error) {
	for _, pod := range request.GetPods() {
		p.drained.Store(request.GetTarget().GetNamespace()+"/"+pod.GetName(), true)
	}
	return &pluginv1.OffResponse{}, nil
}

// Drained reports whether a pod's traffic is off.
func (p *Plugin) Drained(namespace, name string) bool {
	_, drained := p.drained.Load(namespace + "/" + name)
	return drained
}

// Check finds an anomaly whenever fewer pods are online than config.quorum.
func (*Plugin) Check(_ context.Context, request *pluginv1.CheckRequest) (*pluginv1.CheckResponse, error) {
	quorum, err := strconv.Atoi(request.GetConfig()["quorum"])
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, "config.quorum must be a whole number")
	}
	online := int(request.GetOnlineReplicas())
	return &pluginv1.CheckResponse{Anomaly: new(online < quorum), Message: fmt.Sprintf("%d pods are online, and the quorum is %d", online, quorum)}, nil
}

// Compute asks for one pod for each of config.partitions.
func (*Plugin) Compute(_ context.Context, request *pluginv1.ComputeRequest) (*pluginv1.ComputeResponse, error) {
	config := request.GetSpec().GetFields()["algorithm"].GetStructValue().GetFields()["config"].GetStructValue()
	partitions := config.GetFields()["partitions"].GetNumberValue()
	if partitions < 1 || partitions > 10_000 {
		return nil, status.Error(codes.InvalidArgument, "config.partitions must be a number from 1 to 10000")
	}
	return &pluginv1.ComputeResponse{Points: []*pluginv1.Point{{Replicas: new(int32(partitions))}}, Message: "one pod for each partition"}, nil
}

package provider

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	resourceclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	metricpb "github.com/bellows-autoscaler/bellows/gen/io/kapacitystack/metric"
)

// A Cluster answers what Prometheus cannot: which objects have some labels, and, in its absence, what pods use.
type Cluster struct {
	Kinds   meta.RESTMapper
	Objects metadata.Interface
	Use     resourceclient.PodMetricsesGetter
}

// NewCluster makes no request yet.
func NewCluster(config *rest.Config) (Cluster, error) {
	kinds, kindsErr := discovery.NewDiscoveryClientForConfig(config)
	objects, objectsErr := metadata.NewForConfig(config)
	use, useErr := resourceclient.NewForConfig(config)
	if err := errors.Join(kindsErr, objectsErr, useErr); err != nil {
		return Cluster{}, err
	}
	return Cluster{Kinds: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(kinds)), Objects: objects, Use: use}, nil
}

// names returns those of a query's selection.
func (s *Server) names(ctx context.Context, q query) (names []string, _ error) {
	if q.selection.name != "" {
		return []string{q.selection.name}, nil
	}
	mapping, err := s.cluster.Kinds.RESTMapping(q.selection.kind)
	if meta.IsNoMatchError(err) {
		meta.MaybeResetRESTMapper(s.cluster.Kinds) // It may have been installed since, which a retry then finds.
	}
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "find the kind %s: %v", q.selection.kind, err)
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil, status.Errorf(codes.InvalidArgument, "a selector reaches only the objects of a namespace, and a %s is in none", q.selection.kind)
	}
	list, err := s.cluster.Objects.Resource(mapping.Resource).Namespace(q.ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: q.selection.selector.String()})
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "list %s: %v", mapping.Resource.Resource, err)
	}
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, nil
}

// latestUse answers from metrics.k8s.io.
func (s *Server) latestUse(ctx context.Context, q query) (*metricpb.QueryLatestResponse, error) {
	if q.selection == nil || !q.metric.IsResource() {
		return nil, errNoPrometheus
	}
	list, err := s.cluster.Use.PodMetricses(q.ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: q.selection.selector.String()})
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "metrics.k8s.io failed: %v", err)
	}
	response := &metricpb.QueryLatestResponse{}
	for _, pod := range list.Items {
		point, measured := &metricpb.Point{Timestamp: pod.Timestamp.UnixMilli()}, false
		for _, container := range pod.Containers {
			if amount, ok := container.Usage[corev1.ResourceName(q.metric.Name)]; ok && allows(q.metric.Container, container.Name) {
				point.Value, measured = point.Value+amount.AsApproximateFloat64(), true
			}
		}
		if measured && allows(q.selection.name, pod.Name) {
			response.Samples = append(response.Samples,
				&metricpb.Sample{Point: point, Labels: map[string]string{"pod": pod.Name}, Window: durationpb.New(pod.Window.Duration)})
		}
	}
	return response, nil
}

// allows takes an empty filter for any name.
func allows(filter, name string) bool {
	return filter == "" || filter == name
}

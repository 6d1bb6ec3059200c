package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	metricpb "github.com/bellows-autoscaler/bellows/gen/io/kapacitystack/metric"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// A query is a request's query, checked.
type query struct {
	metric metric.Metric
	// ref has only its namespace set, unless the query is of a workload.
	ref       workload.Ref
	readyOnly bool
	// selection is set for a query that gives a series for each pod or object.
	selection *objects
}

// objects are one by its name, or else those that a selector finds.
type objects struct {
	kind     schema.GroupKind
	name     string
	selector labels.Selector
}

// countsReadyPods knows the names from Kapacity's stock rules and from its guide.
func (q query) countsReadyPods() bool {
	return q.metric.Source == autoscalingv2.PodsMetricSourceType && (q.metric.Name == "ready_pods_count" || q.metric.Name == "kube_pod_status_ready")
}

// The protocol's bodies have much in common.
type (
	selectionBody interface {
		GetNamespace() string
		GetName() string
		GetSelector() string
	}
	workloadBody interface {
		GetGroupKind() *metricpb.GroupKind
		GetNamespace() string
		GetName() string
	}
)

var podKind = schema.GroupKind{Kind: "Pod"}

func parse(message *metricpb.Query, shared []string) (q query, err error) {
	// A body that is absent, or of another type, has no namespace, and is refused for that.
	switch message.GetType() {
	case metricpb.QueryType_POD_RESOURCE:
		body := message.GetPodResource()
		err = cmp.Or(q.selects(podKind, body), q.resource(body.GetResourceName()))
	case metricpb.QueryType_CONTAINER_RESOURCE:
		body := message.GetContainerResource()
		err = cmp.Or(q.selects(podKind, body), q.containerResource(body.GetResourceName(), body.GetContainerName()))
	case metricpb.QueryType_WORKLOAD_RESOURCE:
		body := message.GetWorkloadResource()
		q.readyOnly = body.GetReadyPodsOnly()
		err = cmp.Or(q.workload(body), q.resource(body.GetResourceName()))
	case metricpb.QueryType_WORKLOAD_CONTAINER_RESOURCE:
		body := message.GetWorkloadContainerResource()
		q.readyOnly = body.GetReadyPodsOnly()
		err = cmp.Or(q.workload(body), q.containerResource(body.GetResourceName(), body.GetContainerName()))
	case metricpb.QueryType_OBJECT:
		body := message.GetObject()
		err = cmp.Or(q.selects(groupKind(body.GetGroupKind()), body), q.custom(autoscalingv2.ObjectMetricSourceType, body.GetMetric()))
		q.metric.Object.Kind = body.GetGroupKind().GetKind()
	case metricpb.QueryType_EXTERNAL:
		body := message.GetExternal()
		q.ref.Namespace, err = body.GetNamespace(), q.custom(autoscalingv2.ExternalMetricSourceType, body.GetMetric())
		if slices.Contains(shared, q.metric.Name) {
			return q, err
		}
	case metricpb.QueryType_WORKLOAD_EXTERNAL:
		body := message.GetWorkloadExternal()
		err = cmp.Or(q.workload(body), q.custom(autoscalingv2.PodsMetricSourceType, body.GetMetric()))
	default:
		return q, fmt.Errorf("query.type %d is unknown", message.GetType())
	}
	if len(validation.IsDNS1123Label(q.ref.Namespace)) > 0 {
		return q, fmt.Errorf("a query of type %s needs a body of that type, with a namespace", message.GetType())
	}
	return q, err
}

func (q *query) selects(kind schema.GroupKind, body selectionBody) (err error) {
	q.ref.Namespace, q.selection = body.GetNamespace(), &objects{kind: kind, name: body.GetName()}
	if kind.Kind == "" {
		return errors.New("group_kind must have a kind")
	}
	if q.selection.selector, err = labels.Parse(body.GetSelector()); err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	return nil
}

func (q *query) workload(body workloadBody) error {
	kind := groupKind(body.GetGroupKind())
	q.ref = workload.RefOf(body.GetNamespace(), autoscalingv2.CrossVersionObjectReference{APIVersion: kind.Group + "/", Kind: kind.Kind, Name: body.GetName()})
	if kind.Kind == "" || body.GetName() == "" {
		return errors.New("a workload needs a kind and a name")
	}
	return nil
}

func (q *query) resource(name string) error {
	q.metric = metric.Metric{Source: autoscalingv2.ResourceMetricSourceType, Name: name, Selector: labels.Everything()}
	if resource := corev1.ResourceName(name); resource != corev1.ResourceCPU && resource != corev1.ResourceMemory {
		return fmt.Errorf("resource_name is %q: it must be cpu or memory", name)
	}
	return nil
}

func (q *query) containerResource(name, container string) error {
	err := q.resource(name)
	if q.metric.Source, q.metric.Container = autoscalingv2.ContainerResourceMetricSourceType, container; container == "" {
		return errors.New("container_name must be set")
	}
	return err
}

func (q *query) custom(source autoscalingv2.MetricSourceType, id *metricpb.MetricIdentifier) error {
	selector, err := labels.Parse(id.GetSelector())
	if err != nil {
		return fmt.Errorf("metric.selector: %w", err)
	}
	if q.metric = (metric.Metric{Source: source, Name: id.GetName(), Selector: selector}); id.GetName() == "" {
		return errors.New("metric.name must be set")
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.GreaterThan || r.Operator() == selection.LessThan {
			return errors.New("metric.selector cannot compare a label with a number")
		}
	}
	return nil
}

// groupKind allows for the stock job, which takes the core group's apiVersion for the name of a group.
func groupKind(message *metricpb.GroupKind) schema.GroupKind {
	if message.GetGroup() == "v1" {
		return schema.GroupKind{Kind: message.GetKind()}
	}
	return schema.GroupKind{Group: message.GetGroup(), Kind: message.GetKind()}
}

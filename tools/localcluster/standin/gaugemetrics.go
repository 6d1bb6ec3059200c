package standin

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
)

func (a *metricsAPI) externalMetrics(r *http.Request) (any, error) {
	selected, err := selector(r, "labelSelector")
	if err != nil {
		return nil, err
	}
	list := externalv1beta1.ExternalMetricValueList{TypeMeta: typeMeta(externalAPI, "ExternalMetricValueList")}
	now := time.Now()
	for _, g := range a.gaugesNamed(r.PathValue("metric"), selected) {
		namespace := g.labels["namespace"]
		if value, ok := quantity(g.curve(now)); ok && (namespace == "" || namespace == r.PathValue("namespace")) {
			list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{MetricName: g.name, MetricLabels: g.labels, Timestamp: metav1.NewTime(now), Value: value})
		}
	}
	return list, nil
}

// customMetrics sums each object's series, as the Prometheus adapter does.
func (a *metricsAPI) customMetrics(r *http.Request) (any, error) {
	namespace, name, metric := r.PathValue("namespace"), r.PathValue("name"), r.PathValue("metric")
	kind, err := a.kindOf(r.PathValue("resource"))
	if err != nil {
		return nil, err
	}
	wanted, err := a.wantedObjects(r, kind)
	if err != nil {
		return nil, err
	}
	selected, err := selector(r, "metricLabelSelector")
	if err != nil {
		return nil, err
	}

	now := time.Now()
	sums := map[string]float64{}
	for _, g := range a.gaugesNamed(metric, selected) {
		object := g.labels[strings.ToLower(kind.Kind)]
		if slices.Contains(wanted, object) && (namespace == "" || g.labels["namespace"] == namespace) {
			sums[object] += g.curve(now)
		}
	}
	list := customv1beta2.MetricValueList{TypeMeta: typeMeta(customAPI, "MetricValueList")}
	for _, object := range slices.Sorted(maps.Keys(sums)) {
		if value, ok := quantity(sums[object]); ok {
			list.Items = append(list.Items, customv1beta2.MetricValue{
				DescribedObject: corev1.ObjectReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace, Name: object},
				Metric:          customv1beta2.MetricIdentifier{Name: metric},
				Timestamp:       metav1.NewTime(now),
				Value:           value,
			})
		}
	}
	if len(list.Items) == 0 && name != customv1beta2.AllObjects {
		return nil, apierrors.NewNotFound(customAPI.WithResource(r.PathValue("resource")+"/"+metric).GroupResource(), name)
	}
	return list, nil
}

// wantedObjects returns the names that a request for custom metrics is about.
func (a *metricsAPI) wantedObjects(r *http.Request, kind schema.GroupVersionKind) ([]string, error) {
	if name := r.PathValue("name"); name != customv1beta2.AllObjects {
		return []string{name}, nil
	}
	if kind.Kind != "Pod" {
		return nil, apierrors.NewBadRequest("the stand-in selects only pods by label: name the " + kind.Kind)
	}
	selected, err := selector(r, "labelSelector")
	if err != nil {
		return nil, err
	}
	pods, err := a.meter.pods.Pods(r.PathValue("namespace")).List(selected)
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Name
	}
	return names, err
}

// kindOf looks up a resource such as services or deployments.apps.
func (a *metricsAPI) kindOf(resource string) (schema.GroupVersionKind, error) {
	if resource == "pods" { // By far the most asked for, and metrics.k8s.io has the name too.
		return corev1.SchemeGroupVersion.WithKind("Pod"), nil
	}
	groups, err := restmapper.GetAPIGroupResources(a.discovery)
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	return restmapper.NewDiscoveryRESTMapper(groups).KindFor(schema.ParseGroupResource(resource).WithVersion(""))
}

func (a *metricsAPI) gaugesNamed(name string, selected labels.Selector) []gauge {
	return slices.DeleteFunc(a.gauges.all(), func(g gauge) bool { return g.name != name || !selected.Matches(labels.Set(g.labels)) })
}

// quantity goes through text, which holds any finite size.
func quantity(value float64) (resource.Quantity, bool) {
	q, err := resource.ParseQuantity(strconv.FormatFloat(value, 'g', -1, 64))
	return q, err == nil
}

package localcluster_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/metrics/pkg/client/custom_metrics"
	"k8s.io/metrics/pkg/client/external_metrics"
)

func TestGaugesAreCustomMetrics(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	apply(t, namespace, workload("StatefulSet", 1, ""))
	set := func(value float64, kind, name, path string) {
		cluster.Nodes.SetGauge("requests", labels.Set{"namespace": namespace, kind: name, "path": path}, value)
	}
	set(1.5, "pod", "web-0", "cart")
	set(2, "pod", "web-0", "search")
	set(100, "pod", "stranger", "cart")
	set(7, "statefulset", "web", "cart")

	groups, err := restmapper.GetAPIGroupResources(cluster.Client.Discovery())
	must(t, err)
	client := custom_metrics.NewForConfig(cluster.Config, restmapper.NewDiscoveryRESTMapper(groups), custom_metrics.NewAvailableAPIsGetter(cluster.Client.Discovery()))
	metrics := client.NamespacedMetrics(namespace)

	eventually(t, func() error {
		pods, err := metrics.GetForObjects(schema.GroupKind{Kind: "Pod"}, labels.Set{"app": "web"}.AsSelector(), "requests", labels.Everything())
		if err == nil && (len(pods.Items) != 1 || pods.Items[0].DescribedObject.Name != "web-0" || pods.Items[0].Value.MilliValue() != 3500) {
			err = fmt.Errorf("the pods' metrics are %v, want 3.5 for web-0 alone", pods.Items)
		}
		return err
	})
	statefulSet := schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	object, err := metrics.GetForObject(statefulSet, "web", "requests", labels.Set{"path": "cart"}.AsSelector())
	must(t, err)
	if got := object.Value.Value(); got != 7 {
		t.Errorf("the StatefulSet's metric is %d, want 7", got)
	}
	if _, err := metrics.GetForObject(statefulSet, "web", "requests", labels.Set{"path": "search"}.AsSelector()); !apierrors.IsNotFound(err) {
		t.Errorf("a selector that matches nothing gives %v, want NotFound", err)
	}
	whole, err := client.RootScopedMetrics().GetForObject(schema.GroupKind{Kind: "Namespace"}, namespace, "requests", labels.Everything())
	must(t, err)
	if got := whole.Value.MilliValue(); got != 110500 {
		t.Errorf("the namespace's metric is %dm, want 110500m", got)
	}
}

func TestGaugesAreExternalMetrics(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for queue, value := range map[string]float64{"mail": 0.25, "huge": 1e300, "broken": math.NaN(), "gone": 1} {
		cluster.Nodes.SetGauge("queue_length", labels.Set{"namespace": namespace, "queue": queue}, value)
	}
	cluster.Nodes.SetGauge("queue_length", labels.Set{"namespace": "other", "queue": "foreign"}, 1)
	cluster.Nodes.DeleteGauge("queue_length", labels.Set{"namespace": namespace, "queue": "gone"})

	list, err := external_metrics.NewForConfigOrDie(cluster.Config).NamespacedMetrics(namespace).List("queue_length", labels.Everything())
	must(t, err)
	got := map[string]string{}
	for _, item := range list.Items {
		got[item.MetricLabels["queue"]] = item.Value.String()
	}
	if diff := cmp.Diff(map[string]string{"mail": "250m", "huge": "1e+300"}, got); diff != "" {
		t.Errorf("external metrics (-want +got):\n%s", diff)
	}
	eventually(t, func() error {
		return valueNear(t, cluster.Prometheus, fmt.Sprintf(`queue_length{namespace=%q,queue="mail"}`, namespace), time.Now(), 0.25)
	})
}

// It is not parallel, because the switch is the whole cluster's.
func TestTheMetricsAPIsCanFail(t *testing.T) {
	list := func() error {
		_, err := metricsclient.NewForConfigOrDie(cluster.Config).PodMetricses("default").List(t.Context(), metav1.ListOptions{})
		return err
	}
	cluster.Nodes.FailMetricsAPIs(true)
	if err := list(); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("a failing API answers %v, want ServiceUnavailable", err)
	}
	cluster.Nodes.FailMetricsAPIs(false)
	must(t, list())
}

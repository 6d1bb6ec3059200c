package localcluster_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	promapi "github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

// cluster is shared, so each test keeps to a namespace of its own.
var cluster *localcluster.Cluster

func TestMain(m *testing.M) {
	if err := runWithCluster(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithCluster(m *testing.M) error {
	dir, err := os.MkdirTemp("", "bellows test ")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if cluster, err = localcluster.Start(context.Background(), localcluster.Options{Dir: dir}); err != nil {
		return err
	}
	defer cluster.Stop()
	m.Run()
	return nil
}

func newNamespace(t *testing.T) string {
	t.Helper()
	name := fmt.Sprintf("%.40s-%d", strings.ToLower(t.Name()), time.Now().UnixMilli())
	apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	return name
}

func apply(t *testing.T, namespace, manifests string) {
	t.Helper()
	must(t, cluster.Apply(t.Context(), namespace, manifests))
}

// workload returns a Deployment or StatefulSet named web, whose pods request one core.
func workload(kind string, replicas int, annotations string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: web, annotations: {%s}}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: web, resources: {requests: {cpu: 1}}}]
`, kind, annotations, replicas)
}

func awaitReadyReplicas(t *testing.T, namespace string, want int32) {
	t.Helper()
	eventually(t, func() error {
		web, err := cluster.Client.AppsV1().Deployments(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if err == nil && (web.Status.ReadyReplicas != want || web.Status.Replicas != want) {
			err = fmt.Errorf("%d of %d pods are ready, want %d", web.Status.ReadyReplicas, web.Status.Replicas, want)
		}
		return err
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func promAPI(t *testing.T, p *localcluster.Prometheus) promv1.API {
	t.Helper()
	client, err := promapi.NewClient(promapi.Config{Address: p.URL})
	must(t, err)
	return promv1.NewAPI(client)
}

// valueNear checks that a query gives one value, within 2% of want.
func valueNear(t *testing.T, p *localcluster.Prometheus, query string, at time.Time, want float64) error {
	result, _, _, err := promAPI(t, p).Query(t.Context(), query, at)
	if err != nil {
		return err
	}
	if vector := result.(model.Vector); len(vector) != 1 || math.Abs(float64(vector[0].Value)-want) > 0.02*want {
		return fmt.Errorf("%s is %v, want %v", query, vector, want)
	}
	return nil
}

package provider_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	metricpb "github.com/bellows-autoscaler/bellows/gen/io/kapacitystack/metric"
	"github.com/bellows-autoscaler/bellows/pkg/prom"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/provider"
)

func TestWithoutPrometheusOnlyTheLatestUseOfPodsIsServed(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(json.RawMessage(`{"kind": "PodMetricsList", "apiVersion": "metrics.k8s.io/v1beta1", "items": [
			{"metadata": {"name": "a"}, "containers": [{"name": "app", "usage": {"cpu": "1"}}, {"name": "proxy", "usage": {"cpu": "250m"}}]},
			{"metadata": {"name": "b"}, "containers": [{"name": "app", "usage": {"cpu": "7"}}]}]}`))
	})
	api := httptest.NewServer(mux)
	defer api.Close()
	cluster, err := provider.NewCluster(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	latest := func(q wire) (*metricpb.QueryLatestResponse, error) {
		return provider.NewServer(nil, prom.Queries{}, cluster, clock.RealClock{}).QueryLatest(t.Context(), decode(t, &metricpb.QueryLatestRequest{})(q, nil))
	}
	for want, q := range map[float64]wire{
		1.25: query(0, text(1, "shop"), text(2, "a"), text(4, "cpu")),
		0.25: query(1, text(1, "shop"), text(3, "app"), text(4, "cpu"), text(5, "proxy")),
	} {
		response, err := latest(q)
		if samples := response.GetSamples(); len(samples) != 1 || samples[0].GetPoint().GetValue() != want || samples[0].GetLabels()["pod"] != "a" {
			t.Errorf("got %v, %v; want %v", samples, err, want)
		}
	}
	if _, err := latest(queueDepth); status.Code(err) != codes.FailedPrecondition {
		t.Errorf("an external metric gave %v", err)
	}
}

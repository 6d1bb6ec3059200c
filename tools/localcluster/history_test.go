package localcluster_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/bellows-autoscaler/bellows/pkg/series"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
	"github.com/bellows-autoscaler/bellows/tools/localcluster/standin"
)

const day = 24 * time.Hour

func TestHistoryMeetsLiveDataWithoutASeam(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	history := localcluster.CPUHistory{Workload: standin.Deployment(namespace, "web"), Span: 28 * day, Demand: standin.Constant(6)}
	must(t, cluster.PlayCPU(t.Context(), history))
	apply(t, namespace, workload("Deployment", 3, ""))
	awaitReadyReplicas(t, namespace, 3)

	pods := fmt.Sprintf(`container_cpu_usage_seconds_total{namespace=%q,container!="",pod=~"web-[456789bcdf]{1,10}-[bcdfghjklmnpqrstvwxz2456789]{5}"}`, namespace)
	eventually(t, func() error {
		return valueNear(t, cluster.Prometheus, "count(count_over_time("+pods+"[1m]) >= 8)", time.Now(), 4)
	})
	total := "sum(rate(" + pods + "[2m]))"
	must(t, valueNear(t, cluster.Prometheus, total, time.Now().Add(-27*day), 6))

	// Not up to now, for which the latest scrape may still be on its way.
	end := time.Now().Add(-2 * localcluster.ScrapeInterval)
	result, _, _, err := promAPI(t, cluster.Prometheus).QueryRange(t.Context(), total, promv1.Range{Start: end.Add(-time.Hour), End: end, Step: time.Second})
	must(t, err)
	points := result.(model.Matrix)[0].Values
	if len(points) != 3601 {
		t.Errorf("the last hour has %d points, want 3601", len(points))
	}
	for _, point := range points {
		if math.Abs(float64(point.Value)/6-1) > 0.05 {
			t.Fatalf("%v before the end the total is %v, want 6", end.Sub(point.Timestamp.Time()), point.Value)
		}
	}
}

func TestAGaugeKeepsItsPastAndItsGaps(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	past := series.Series{Start: time.Now().Add(-3 * time.Hour), Step: time.Hour, Values: []float64{5, math.NaN(), 7}}
	must(t, cluster.PlayGauge(t.Context(), "orders", map[string]string{"namespace": namespace}, day, localcluster.CurveOf(past)))
	written := time.Now()

	orders := fmt.Sprintf("orders{namespace=%q}", namespace)
	must(t, valueNear(t, cluster.Prometheus, orders, past.Time(0).Add(30*time.Minute), 5))
	must(t, valueNear(t, cluster.Prometheus, "absent("+orders+")", past.Time(1).Add(30*time.Minute), 1))
	eventually(t, func() error { // One series, which scrapes have continued.
		return valueNear(t, cluster.Prometheus, fmt.Sprintf("%s and timestamp(%[1]s) > %d", orders, written.Unix()+1), time.Now(), 7)
	})
	must(t, valueNear(t, cluster.Prometheus, "count(count_over_time("+orders+"[1d]))", time.Now(), 1))
}

func TestPrometheusAloneKeepsHistoryThroughAKill(t *testing.T) {
	t.Parallel()
	p, err := localcluster.StartPrometheus(t.Context(), localcluster.PrometheusOptions{Dir: t.TempDir(), RoutePrefix: "/prometheus"})
	must(t, err)
	defer p.Close()
	now := time.Now()
	oldest := now.Add(-localcluster.MaxHistory)
	must(t, p.Write(t.Context(), "new", nil, []localcluster.Sample{{Time: now, Value: 1}}))
	must(t, p.Write(t.Context(), "old", nil, []localcluster.Sample{{Time: oldest, Value: 2}}))

	p.Kill()
	must(t, p.Start(t.Context()))
	must(t, valueNear(t, p, "old", oldest.Add(time.Second), 2))
}

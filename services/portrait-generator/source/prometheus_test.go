package source_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/labels"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/bellows-autoscaler/bellows/pkg/kubehpa"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/metric/metrictest"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/prom"
	"github.com/bellows-autoscaler/bellows/pkg/prom/promtest"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/source"
)

var server promtest.Server

func TestMain(m *testing.M) { server.Run(m) }

// web has the pods a, b and c, each with the containers app and proxy.
func web(namespace string) source.Target {
	target := source.Target{
		Ref:      workload.Ref{Namespace: namespace, Kind: workload.Deployment, Name: "web"},
		Selector: labels.SelectorFromSet(labels.Set{"app": "web"}),
	}
	for _, name := range []string{"a", "b", "c"} {
		target.Pods = append(target.Pods, podtest.New(name, podtest.Container("proxy", "1")))
	}
	return target
}

func wantSamples(t *testing.T, from source.Source, m metric.Metric, namespace string, want map[string]float64) {
	t.Helper()
	samples, err := from.PodSamples(t.Context(), m, web(namespace))
	got := map[string]float64{}
	for pod, sample := range samples {
		got[pod] = sample.Value
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-6, 0)); err != nil || diff != "" {
		t.Errorf("%s: %v %s", m, err, diff)
	}
}

func fromPrometheus() source.Source {
	return source.NewPrometheus(server.Client, prom.Queries{}, clocktesting.NewFakeClock(server.Now))
}

func TestPrometheusGivesEachWholePodsUseOnce(t *testing.T) {
	const cpu, memory = "container_cpu_usage_seconds_total namespace=use ", "container_memory_working_set_bytes namespace=use "
	for labels, amount := range map[string]float64{
		"pod=a container=app": 0.4, "pod=a container=app job=second": 0.4, "pod=a container=proxy": 0.1, "pod=a container=POD": 0.001, "pod=a": 0.501,
		"pod=b container=app": 0.2, "pod=other container=app": 9,
	} {
		server.Counter(t, cpu+labels, amount)
		server.Gauge(t, memory+labels, 1000*amount)
	}
	for _, container := range []string{"app", "proxy"} {
		server.Record(t, cpu+"pod=c container="+container, 9*time.Minute, 4*time.Minute, promtest.Growing(1))
		server.Record(t, memory+"pod=c container="+container, 9*time.Minute, 4*time.Minute, promtest.Growing(1))
	}
	wantSamples(t, fromPrometheus(), metrictest.CPU, "use", map[string]float64{"a": 0.5})
	wantSamples(t, fromPrometheus(), metrictest.Memory, "use", map[string]float64{"a": 500})
	wantSamples(t, fromPrometheus(), metrictest.AppCPU, "use", map[string]float64{"a": 0.4, "b": 0.2})
	wantSamples(t, fromPrometheus(), metrictest.CPU, "elsewhere", map[string]float64{})
}

func TestACounterIsNotLowInANewPodOrWhenScrapesStop(t *testing.T) {
	server.Counter(t, "hits_total namespace=rates pod=a", 10)
	server.Record(t, "hits_total namespace=rates pod=b", 30*time.Second, 0, promtest.Growing(10))
	server.Record(t, "hits_total namespace=rates pod=c", 5*time.Minute, 90*time.Second, promtest.Growing(10))
	server.Counter(t, "hits_total namespace=elsewhere pod=a", 99)
	wantSamples(t, fromPrometheus(), metrictest.Pods("hits_total"), "rates", map[string]float64{"a": 10, "b": 10, "c": 10})
	if total, err := fromPrometheus().Total(t.Context(), metrictest.External("hits_total", ""), web("rates")); err != nil || total != 30 {
		t.Errorf("the total is %v, %v; want 30", total, err)
	}
}

func TestOnlyARealZeroInPrometheusIsLowDemand(t *testing.T) {
	lag := metrictest.External("lag", "")
	for namespace, value := range map[string]float64{"nan": math.NaN(), "plus": math.Inf(1), "minus": math.Inf(-1), "zero": 0} {
		server.Gauge(t, "lag namespace="+namespace, value)
		total, err := fromPrometheus().Total(t.Context(), lag, web(namespace))
		if err != nil {
			t.Fatal(err)
		}
		if proposal, err := kubehpa.Defaults.FromTotal(lag, pods.Fleet{Replicas: 12}, total); (err == nil) != (value == 0) || err == nil && proposal.Replicas != 1 {
			t.Errorf("%v gave %+v, %v", value, proposal, err)
		}
	}
	if total, err := fromPrometheus().Total(t.Context(), lag, web("empty")); !errors.Is(err, source.ErrNoValue) {
		t.Errorf("an empty answer gave %v, %v", total, err)
	}
}

package portrait_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

const (
	readyPods    = `{type: Pods, pods: {metric: {name: kube_pod_status_ready}, target: {type: NA}}}`
	stockMetrics = cpu + ", " + readyPods + `, {name: qps, type: External, external: {metric: {name: requests}, target: {type: NA}}}`
)

func jobOf(t *testing.T, portraitType, metrics, container string) *portrait.Job {
	t.Helper()
	recipe, err := parse(t, `portraitType: `+portraitType+`, metrics: [`+metrics+`], algorithm: {type: ExternalJob, externalJob: {resultSource: {type: ConfigMap},
		job: {type: CronJob, cronJob: {template: {spec: {jobTemplate: {spec: {template: {spec: {containers: [{`+container+`}]}}}}}}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	return recipe.Job
}

func TestOnlyAPredictiveJobWithoutAnImageIsTheStockOne(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"Predictive", "name: algorithm"}:              true,
		{"Predictive", "name: algorithm, image: plan"}: false,
		{"Predictive", "name: other"}:                  false,
		{"Weekly", "name: algorithm"}:                  false,
	} {
		if got := jobOf(t, c[0], stockMetrics, c[1]).IsStock(); got != want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestTheForecasterTakesAStockJobsFirstMetricAndFlags(t *testing.T) {
	recipe, err := jobOf(t, "Predictive", stockMetrics, `name: algorithm, args: [--tsf-model-path=/opt/model, --re-history-len=7D,
		--re-time-delta-hours, "8", --scaling-freq, 10min, --scale-up-ahead-seconds=300]`).AsForecast()
	if err != nil || recipe.Flaw() != nil || len(recipe.Inputs) != 1 || !recipe.Inputs[0].Metric.IsCPU() {
		t.Fatalf("got %+v, %v", recipe, err)
	}
	want := portrait.Forecast{Risk: planner.DefaultRisk, Startup: new(5 * time.Minute), History: 7 * 24 * time.Hour, Bucket: 10 * time.Minute}
	if diff := cmp.Diff(want, *recipe.Forecast); diff != "" || recipe.Forecast.Span() != want.History {
		t.Errorf("it starts from %v: %s", recipe.Forecast.Span(), diff)
	}
}

func TestAStockJobThatCannotBeServedNamesItsField(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "spec.metrics must"},
		{readyPods + ", " + cpu, "", "spec.metrics[0] must"},
		{cpu, "--re-history-len=week", "containers[0].args has --re-history-len"},
		{cpu, "--scaling-freq=0min", "--scaling-freq"},
		{cpu, "--scaling-freq", "--scaling-freq"},
		{cpu, "--scale-up-ahead-seconds=-1", "--scale-up-ahead-seconds"},
	} {
		if _, err := jobOf(t, "Predictive", c[0], "name: algorithm, args: ["+c[1]+"]").AsForecast(); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestWithinABucketTheCountOnlyRises(t *testing.T) {
	recipe := portrait.Recipe{Forecast: &portrait.Forecast{Bucket: 10 * time.Minute}}
	var p portrait.Portrait
	for _, step := range []struct {
		orders [][2]int
		want   string
	}{
		{[][2]int{{1, 4}, {8, 6}, {10, 3}, {15, 5}}, "08:00 6, 08:10 5"},
		{[][2]int{{2, 2}, {15, 3}}, "08:00 6, 08:10 3"},
		{[][2]int{{3, 9}, {5, 2}, {15, 3}}, "08:00 9, 08:10 3"},
		{[][2]int{{10, 2}, {25, 1}}, "08:10 3, 08:20 2"},
	} {
		var curve portrait.Curve
		for _, order := range step.orders {
			curve = append(curve, portrait.Point{Time: eight.Add(time.Duration(order[0]) * time.Minute), Replicas: int32(order[1])})
		}
		p = recipe.Compose(p, []portrait.Need{{Curve: curve}}, 1, curve[0].Time)
		if got := course(p); got != "07:00 unknown, "+step.want {
			t.Errorf("%v: got %s, want %s", step.orders, got, step.want)
		}
	}
}

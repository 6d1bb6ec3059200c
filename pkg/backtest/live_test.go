package backtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

func TestTheManifestGivesTheLivePlannerTheBacktestsSettings(t *testing.T) {
	started, starting := podtest.New("web"), podtest.New("web", podtest.Starting)
	workload := Workload{Request: 1, Metric: &autoscalingv2.MetricSpec{
		Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU},
	}}
	for name, c := range map[string]struct {
		options Options
		pod     *corev1.Pod
	}{
		"a given start-up":                   {Options{PodCapacity: 0.8, Risk: 0.05, Startup: new(3 * time.Minute), PodStartup: new(time.Minute)}, started},
		"a measured start-up":                {Options{PodCapacity: 0.8, PodStartup: new(time.Minute)}, started},
		"no pod that has started":            {Options{PodCapacity: 0.8}, starting},
		"a capacity between two percents":    {Options{PodCapacity: 0.3333333}, starting},
		"a capacity from the HPA's target":   {Options{HPA: HPAOptions{Target: 1.5}}, starting},
		"a capacity of more than six digits": {Options{PodCapacity: 1<<30 + 0.5}, starting},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Live = true
			result := mustBacktest(t, minutes(1, 2, 3, 4), c.options)
			recipe, err := portrait.Parse(field.NewPath("spec"), manifestOf(t, result, workload).Spec.PortraitProviders[0].Dynamic.PortraitSpec)
			if err != nil {
				t.Fatal(err)
			}
			live, err := recipe.Forecast.Tune(planner.Config{}, recipe.Inputs[0].Metric, pods.Fleet{Pods: []*corev1.Pod{c.pod}})
			sameDigits := cmp.Comparer(func(a, b float64) bool { return roundDigits(a, 14) == roundDigits(b, 14) })
			if diff := cmp.Diff(result.Settings.plannerConfig(time.Minute), live, sameDigits); diff != "" || err != nil {
				t.Errorf("%v (-backtest +live):\n%s", err, diff)
			}
		})
	}
}

func TestLivePodsNeverServeBeforeTheirStartupEnds(t *testing.T) {
	result := mustBacktest(t, minutes(1, 1, 1, 9, 9, 9, 9, 9), Options{PodCapacity: 1, PodStartup: new(40 * time.Second), Live: true})
	for _, scaler := range result.Scalers() {
		for i := 1; i < len(scaler.Orders); i++ {
			if want := min(scaler.Orders[i-1], scaler.Orders[i]); scaler.Ready[i] != want {
				t.Errorf("%s has %v ready for the orders %v, want each a minute later", scaler.Name, scaler.Ready, scaler.Orders)
			}
		}
	}
	if got := result.Settings.describeStartup(); !strings.Contains(got, "40s (measured from the pods); scored as 1m, and ordered 2m ahead") {
		t.Errorf("the start-up time is described as %q", got)
	}
}

func TestSaturatedStepsDoNotLowerTheOrders(t *testing.T) {
	demand := minutes(slices.Concat(slices.Repeat([]float64{20}, 200), slices.Repeat([]float64{2}, 200))...)
	saturated := slices.Concat(make([]bool, 200), slices.Repeat([]bool{true}, 200))
	exact := mustBacktest(t, demand, Options{PodCapacity: 1})
	atLeast := mustBacktest(t, demand, Options{PodCapacity: 1, Saturated: saturated, Curve: true})

	if low, held := exact.Bellows.Orders[399], atLeast.Bellows.Orders[399]; low >= 20 || held < 20 {
		t.Errorf("the last order is %d for exact readings and %d for saturated ones, after a demand of 20", low, held)
	}
	if i := slices.IndexFunc(atLeast.Curve.Bellows, func(p Point) bool { return p.Pods < 20 }); i >= 0 {
		t.Errorf("the curve forgets the saturation at %+v", atLeast.Curve.Bellows[i])
	}
	if notes := strings.Join(atLeast.Notes, "\n"); !strings.Contains(notes, "For 3h20m the pods were at their limit") {
		t.Errorf("the notes are %q", notes)
	}
	if _, err := Replicas(t.Context(), demand, Options{Saturated: saturated[1:]}); err == nil {
		t.Error("marks for too few steps were accepted")
	}
}

func TestTheLongestStartupIsThatOfAnIHPA(t *testing.T) {
	result := mustBacktest(t, minutes(1, 2, 3, 4), Options{Startup: new(MaxStartup)})
	for startup, valid := range map[time.Duration]bool{MaxStartup: true, MaxStartup + time.Second: false} {
		result.Settings.Startup = startup
		_, err := portrait.Parse(field.NewPath("spec"), manifestOf(t, result, Workload{}).Spec.PortraitProviders[0].Dynamic.PortraitSpec)
		if (err == nil) != valid {
			t.Errorf("an IHPA with a startup of %v gives %v", startup, err)
		}
	}
}

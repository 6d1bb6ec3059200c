package backtest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func manifestOf(t *testing.T, result *Result, workload Workload) kapacity.IntelligentHorizontalPodAutoscaler {
	t.Helper()
	text, err := result.Manifest(workload)
	if err != nil {
		t.Fatal(err)
	}
	var ihpa kapacity.IntelligentHorizontalPodAutoscaler
	if err := yaml.UnmarshalStrict(text, &ihpa); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return ihpa
}

func TestManifestOfATraceHasPlaceholdersAndNoGuessedStartup(t *testing.T) {
	result := mustBacktest(t, minutes(1, 2, 3, 4), Options{PodCapacity: 0.25})
	result.Bellows.Orders = []int32{1, 7, 3, 3}
	spec := manifestOf(t, result, Workload{}).Spec

	if spec.ScaleMode != kapacity.ScaleModePreview || spec.ScaleTargetRef.Name != PlaceholderName || spec.MinReplicas != 1 || spec.MaxReplicas != 14 {
		t.Errorf("got %+v, want a preview of %s with 1 to 14 pods", spec, PlaceholderName)
	}
	portrait := spec.PortraitProviders[0].Dynamic
	if got := string(portrait.Algorithm.Config.Raw); got != `{"risk":0.01}` {
		t.Errorf("config is %s, want the risk alone", got)
	}
	if metric := portrait.Metrics[0].External; metric.Metric.Name != PlaceholderMetric || metric.Target.AverageValue.String() != "250m" {
		t.Errorf("metric is %v, want the placeholder at 250m", metric)
	}
}

func TestManifestOfAWorkloadAimsAtThePodCapacity(t *testing.T) {
	cpuAt := func(percent int32) *autoscalingv2.MetricSpec {
		return &autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: "cpu", Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
		}}
	}
	workload := Workload{
		Namespace: "123",
		Ref:       autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "cart\nspec: {paused: true}"},
		Metric:    cpuAt(60),
		Request:   0.5,
	}
	options := Options{PodCapacity: 0.45, Startup: new(2 * time.Minute), Bounds: replicas.Bounds{Min: 2, Max: 30}}
	ihpa := manifestOf(t, mustBacktest(t, minutes(1, 2, 3, 4), options), workload)

	if spec := ihpa.Spec; ihpa.Namespace != "123" || spec.ScaleTargetRef != workload.Ref || spec.MinReplicas != 2 || spec.MaxReplicas != 30 {
		t.Errorf("got %+v, want the workload's names and bounds", ihpa)
	}
	portrait := ihpa.Spec.PortraitProviders[0].Dynamic
	if got := string(portrait.Algorithm.Config.Raw); got != `{"risk":0.01,"startup":"2m0s"}` {
		t.Errorf("config is %s, want the risk and the given startup", got)
	}
	if diff := cmp.Diff(*cpuAt(90), portrait.Metrics[0].MetricSpec); diff != "" {
		t.Errorf("metric (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(cpuAt(60), workload.Metric); diff != "" {
		t.Errorf("the caller's metric changed:\n%s", diff)
	}
}

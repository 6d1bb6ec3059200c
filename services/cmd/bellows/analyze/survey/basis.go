package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// cpuRequests takes a pod to serve what it requests.
var cpuRequests = autoscalingv2.MetricSpec{
	Type: autoscalingv2.ResourceMetricSourceType,
	Resource: &autoscalingv2.ResourceMetricSource{
		Name:   corev1.ResourceCPU,
		Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(100))},
	},
}

// A Basis is the metric that stands for a workload's demand, and the object that it comes from.
type Basis struct {
	candidate
	// Notes tell the reader of the metrics that were passed over.
	Notes []string

	// At most one of ihpa and hpa is set. The forecast is the IHPA's.
	ihpa     *kapacity.IntelligentHorizontalPodAutoscaler
	hpa      *autoscalingv2.HorizontalPodAutoscaler
	forecast portrait.Forecast
}

// A candidate is a metric that says how much one pod is to serve.
type candidate struct {
	Metric metric.Metric
	spec   autoscalingv2.MetricSpec
}

// Basis takes the metrics of the workload's Predictive IHPA, else of its HPA,
// else CPU. The choice picks one by name or number; empty means the first.
func (w *Workload) Basis(choice string) (Basis, error) {
	var b Basis
	var owner string
	var candidates []candidate
	if ihpa, path, spec := w.predictive(); ihpa != nil {
		recipe, err := portrait.Parse(path, spec)
		if err = cmp.Or(err, recipe.Flaw()); err != nil {
			return Basis{}, fmt.Errorf("IHPA %s: %w", ihpa.Name, err)
		}
		b.ihpa, b.forecast, owner = ihpa, *recipe.Forecast, "IHPA "+ihpa.Name
		for i, input := range recipe.Inputs {
			candidates = append(candidates, candidate{input.Metric, spec.Metrics[i].MetricSpec})
		}
	} else if hpa := w.hpa(); hpa != nil {
		if candidates = perPod(hpa.Spec.Metrics...); len(candidates) > 0 {
			b.hpa, owner = hpa, "HPA "+hpa.Name
		}
		if unusable := len(hpa.Spec.Metrics) - len(candidates); unusable > 0 {
			b.Notes = append(b.Notes, fmt.Sprintf("Left out %d of the %d metrics of HPA %s: a forecast needs a target for each pod.", unusable, len(hpa.Spec.Metrics), hpa.Name))
		}
	}
	if len(candidates) == 0 {
		candidates, owner = perPod(cpuRequests), w.Ref().String()
	}

	picked := slices.IndexFunc(candidates, func(c candidate) bool { return choice == "" || choice == c.Metric.Name || choice == c.Metric.String() })
	if number, err := strconv.Atoi(choice); err == nil && number >= 1 && number <= len(candidates) {
		picked = number - 1
	}
	if picked < 0 {
		return Basis{}, fmt.Errorf("--metric is %q, and %s has only these: %s", choice, owner, numbered(candidates))
	}
	b.candidate = candidates[picked]
	if len(candidates) > 1 {
		b.Notes = append(b.Notes, fmt.Sprintf("%s has several metrics: %s. This covers only %s, and --metric picks another. Live, the one that needs most pods wins.",
			owner, numbered(candidates), b.Metric))
	}
	return b, nil
}

// predictive returns the workload's IHPA that forecasts, if it has one, and the portrait in it.
func (w *Workload) predictive() (*kapacity.IntelligentHorizontalPodAutoscaler, *field.Path, kapacity.PortraitSpec) {
	// The one that scales comes before previews, and the older holds the workload.
	ihpas := slices.SortedStableFunc(slices.Values(w.IHPAs), func(a, b kapacity.IntelligentHorizontalPodAutoscaler) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Spec.ScaleMode, kapacity.ScaleModeAuto), cmp.Or(b.Spec.ScaleMode, kapacity.ScaleModeAuto)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	for _, ihpa := range ihpas {
		for i, provider := range ihpa.Spec.PortraitProviders {
			forecasts := provider.Type == kapacity.ProviderDynamic && provider.Dynamic != nil && provider.Dynamic.Algorithm.Type == kapacity.AlgorithmForecast
			if forecasts && provider.Dynamic.ExternalGeneratorName == "" && w.is(ihpa.Spec.ScaleTargetRef) {
				return &ihpa, field.NewPath("spec", "portraitProviders").Index(i).Child("dynamic"), provider.Dynamic.PortraitSpec
			}
		}
	}
	return nil, nil, kapacity.PortraitSpec{}
}

// hpa returns the workload's HPA, or nil.
func (w *Workload) hpa() *autoscalingv2.HorizontalPodAutoscaler {
	for i := range w.HPAs {
		if w.is(w.HPAs[i].Spec.ScaleTargetRef) {
			return &w.HPAs[i]
		}
	}
	return nil
}

func (w *Workload) is(target autoscalingv2.CrossVersionObjectReference) bool {
	return workload.RefOf(w.Namespace, target) == w.Ref()
}

func perPod(specs ...autoscalingv2.MetricSpec) (candidates []candidate) {
	for _, spec := range specs {
		if m, err := metric.Parse(field.NewPath("metric"), spec); err == nil && m.TargetType != autoscalingv2.ValueMetricType {
			candidates = append(candidates, candidate{m, spec})
		}
	}
	return candidates
}

func numbered(candidates []candidate) string {
	var names []string
	for i, c := range candidates {
		names = append(names, fmt.Sprintf("%s (%d)", c.Metric, i+1))
	}
	return strings.Join(names, ", ")
}

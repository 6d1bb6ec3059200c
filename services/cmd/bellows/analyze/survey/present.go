package survey

import (
	"cmp"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// A reactor follows metrics by the HPA's rule: an HPA, or a Reactive IHPA.
type reactor struct {
	name    string
	isIHPA  bool
	metrics []autoscalingv2.MetricSpec
	bounds  replicas.Bounds
	// An HPA has a behavior, and an IHPA a scale-down window.
	behavior *autoscalingv2.HorizontalPodAutoscalerBehavior
	window   time.Duration
}

func (r *reactor) kind() string {
	if r.isIHPA {
		return "IHPA"
	}
	return "HPA"
}

func (r *reactor) String() string { return r.kind() + " " + r.name }

// present returns what the backtest compares Bellows with, or nil. A preview scales nothing, so an HPA comes before it.
func (w *Workload) present() *reactor {
	hpa := w.hpa()
	for _, ihpa := range w.ownIHPAs() {
		if hpa != nil && ihpa.Spec.ScaleMode == kapacity.ScaleModePreview {
			break
		}
		for _, provider := range ihpa.Spec.PortraitProviders {
			if p := provider.Dynamic; provider.Type == kapacity.ProviderDynamic && p != nil && p.ExternalGeneratorName == "" &&
				p.PortraitType == kapacity.PortraitReactive && p.Algorithm.Type == kapacity.AlgorithmKubeHPA {
				r := &reactor{name: ihpa.Name, isIHPA: true, bounds: bounds(ihpa.Spec.MinReplicas, ihpa.Spec.MaxReplicas), window: replicas.Compile(&ihpa).Window}
				for _, m := range p.Metrics {
					r.metrics = append(r.metrics, m.MetricSpec)
				}
				return r
			}
		}
	}
	if hpa == nil {
		return nil
	}
	return &reactor{name: hpa.Name, metrics: hpa.Spec.Metrics, bounds: hpaBounds(hpa), behavior: hpa.Spec.Behavior}
}

// ownIHPAs returns those that target the workload. The one that scales comes before previews, and the older holds the workload.
func (w *Workload) ownIHPAs() []kapacity.IntelligentHorizontalPodAutoscaler {
	own := slices.DeleteFunc(slices.Clone(w.IHPAs), func(ihpa kapacity.IntelligentHorizontalPodAutoscaler) bool { return !w.is(ihpa.Spec.ScaleTargetRef) })
	slices.SortStableFunc(own, func(a, b kapacity.IntelligentHorizontalPodAutoscaler) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Spec.ScaleMode, kapacity.ScaleModeAuto), cmp.Or(b.Spec.ScaleMode, kapacity.ScaleModeAuto)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	return own
}

// leastMax is the most pods that the workload runs, or that an IHPA on it or on its HPA allows.
func (w *Workload) leastMax() int32 {
	most, hpa := w.Fleet.Replicas, w.hpa()
	for _, ihpa := range w.IHPAs {
		target := ihpa.Spec.ScaleTargetRef
		if w.is(target) || hpa != nil && target.Kind == "HorizontalPodAutoscaler" && target.Name == hpa.Name {
			most = max(most, ihpa.Spec.MaxReplicas)
		}
	}
	return most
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

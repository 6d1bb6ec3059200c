package survey

import (
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

// An HPA that aims higher than this counts on pods to serve more than they request.
const highestUsualUtilization = 0.9

// Settings are what a workload says about how to backtest it.
type Settings struct {
	Options  backtest.Options
	Manifest backtest.Workload
	// NoCapacity is why the pods do not show what one can serve.
	NoCapacity error
	// Sentences say where the options come from.
	Sentences []string
}

// Settings returns those with which the live services would plan for the basis.
func (w *Workload) Settings(b Basis) Settings {
	s := Settings{Manifest: backtest.Workload{Namespace: w.Namespace, IHPA: w.spareName(), Ref: w.Target, Metric: &b.spec, LeastMax: w.leastMax()}}
	var target float64
	target, s.NoCapacity = w.perPodTarget(b.Metric)
	if b.Metric.IsUtilization() {
		s.Manifest.Request = target / b.Metric.Target
	}

	switch {
	case b.ihpa != nil:
		s.Options.PodCapacity, s.Options.Risk, s.Options.Startup = target, b.forecast.Risk, b.forecast.Startup
		s.Options.Bounds = bounds(b.ihpa.Spec.MinReplicas, b.ihpa.Spec.MaxReplicas)
		s.note("The metric, pod capacity, risk and bounds are those of IHPA %s, unless a flag gives them.", b.ihpa.Name)
		if len(b.ihpa.Spec.PortraitProviders) > 1 {
			s.note("Its other providers are not replayed.")
		}
	case b.reactor != nil:
		s.Options.Bounds = b.reactor.bounds
		s.note("The metric and bounds are those of %s, unless a flag gives them.", b.reactor)
		if b.Metric.IsUtilization() && b.Metric.Target <= highestUsualUtilization {
			s.Options.PodCapacity = s.Manifest.Request
			s.note("A pod is taken to serve what it requests, unless --pod-capacity says otherwise.")
		}
	default:
		s.Options.PodCapacity = target
		s.note("No IHPA or HPA gives a metric, so demand is CPU. A pod is taken to serve what it requests, unless --pod-capacity says otherwise.")
	}
	if most := s.Options.Bounds.Max; most != 0 && most < s.Manifest.LeastMax {
		s.note("The manifest's maxReplicas is raised to %d, which the workload runs or an IHPA allows.", s.Manifest.LeastMax)
		if b.ihpa == nil { // A Predictive IHPA is replayed as it runs.
			s.Options.Bounds.Max = s.Manifest.LeastMax
		}
	}
	if present := w.present(); present != nil {
		s.compareWith(w, present, b.Metric)
	}
	s.measureStartup(w.Fleet)
	return s
}

// perPodTarget returns a metric's target in the demand's unit, as the live services work it out.
func (w *Workload) perPodTarget(m metric.Metric) (float64, error) {
	config, err := portrait.Forecast{Risk: planner.DefaultRisk}.Tune(planner.Config{}, m, w.Fleet)
	return config.PodCapacity, err
}

// compareWith makes a reactor the present scaler, if it follows the same demand.
func (s *Settings) compareWith(w *Workload, present *reactor, demand metric.Metric) {
	candidates := perPod(present.metrics...)
	i := slices.IndexFunc(candidates, func(c candidate) bool {
		return c.Metric.Source == demand.Source && c.Metric.String() == demand.String()
	})
	if i < 0 {
		s.note("%s has no target for each pod's %s, so it is not the scaler that is compared.", present, demand)
		return
	}
	target, err := w.perPodTarget(candidates[i].Metric)
	if err != nil {
		s.note("%s is not the scaler that is compared: %v.", present, err)
		return
	}
	s.Options.HPA = backtest.HPAOptions{Target: target, Bounds: present.bounds, IsIHPA: present.isIHPA}
	s.note("The present %s is %s, which aims at %s.", present.kind(), present.name, candidates[i].Metric.Format(candidates[i].Metric.Target))
	if present.isIHPA {
		s.Options.HPA.ScaleDownWindow = &present.window
		s.note("Only its Reactive portrait is modelled, by the HPA's rule.")
	}
	if behavior := present.behavior; behavior != nil {
		if down := behavior.ScaleDown; down != nil && down.StabilizationWindowSeconds != nil {
			s.Options.HPA.ScaleDownWindow = new(time.Duration(*down.StabilizationWindowSeconds) * time.Second)
		}
		s.note("Of its behavior, only the scale-down window is modelled.")
	}
}

func (s *Settings) measureStartup(fleet pods.Fleet) {
	if startup, ok := pods.Startup(fleet.Pods); ok {
		s.Options.PodStartup = &startup
	} else if s.Options.Startup == nil {
		s.note("No pod shows how long it took to start, so the time is assumed, as it is live until one does.")
	}
}

func (s *Settings) note(format string, args ...any) {
	s.Sentences = append(s.Sentences, fmt.Sprintf(format, args...))
}

// spareName is empty unless an IHPA has the workload's name. Applying a preview over that one would stop it scaling.
func (w *Workload) spareName() string {
	taken := func(name string) bool {
		return slices.ContainsFunc(w.IHPAs, func(ihpa kapacity.IntelligentHorizontalPodAutoscaler) bool { return ihpa.Name == name })
	}
	if !taken(w.Target.Name) {
		return ""
	}
	for n := 2; ; n++ {
		if name := fmt.Sprintf("%s-%d", w.Target.Name, n); !taken(name) {
			return name
		}
	}
}

func hpaBounds(hpa *autoscalingv2.HorizontalPodAutoscaler) replicas.Bounds {
	return bounds(ptr.Deref(hpa.Spec.MinReplicas, 1), hpa.Spec.MaxReplicas)
}

// bounds lets the maximum beat the minimum, as it does live.
func bounds(least, most int32) replicas.Bounds {
	return replicas.Bounds{Min: min(least, most), Max: most}
}

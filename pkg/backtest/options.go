package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// The settings for what Options leaves out.
const (
	DefaultStartup         = 5 * time.Minute
	DefaultUtilization     = 0.7
	DefaultScaleDownWindow = 5 * time.Minute
	// TypicalPods is how many pods mean demand fills when the pod capacity is
	// chosen: enough that rounding up to whole pods does not decide the result.
	TypicalPods = 20
	// Unbounded is the upper bound of a scaler that has none.
	Unbounded = math.MaxInt32
)

// maxScaleDownWindow is the longest that Kubernetes accepts. An IHPA may have a longer one.
const maxScaleDownWindow = time.Hour

// Options are what the caller knows. Each zero or nil field gets a sensible value.
type Options struct {
	// PodCapacity is the most demand that one pod serves, in the demand's unit.
	// It is not an HPA's target, which leaves headroom below it.
	PodCapacity float64
	// Startup is the time from ordering a pod until it serves.
	Startup *time.Duration
	// PodStartup is the time that the workload's pods took. It stands in for
	// Startup, and stays out of the manifest, since the services measure it too.
	PodStartup *time.Duration
	// Risk is the share of time in which demand may exceed what the ready pods serve.
	Risk float64
	// Bounds hold for every scaler. A zero Min is 1 and a zero Max is Unbounded.
	Bounds replicas.Bounds
	// HPA is the HPA that the workload has today.
	HPA HPAOptions
	// Saturated is empty, or marks the steps in which the pods were at their
	// limit, so that demand was at least the value.
	Saturated []bool
	// Live says that the history is read as the live services read it, a minute
	// at a time and with a delay. Bellows then orders as far ahead as they do.
	Live bool

	// Curve asks for Result.Curve, which takes about six times as long.
	Curve bool
	// Progress is called now and then, on the caller's goroutine, with the work done so far.
	Progress func(done, total int)
}

// HPAOptions describe an HPA. Its target may be given in either of two ways.
type HPAOptions struct {
	// Target is the demand for each pod that the HPA aims at, in the demand's
	// unit. Without a pod capacity, it is taken to be Utilization of one.
	Target float64
	// Utilization is the target as a share of the pod capacity. It is not read
	// when both Target and the pod capacity are given.
	Utilization float64
	// Bounds replace those of Options.Bounds, where they are not zero.
	Bounds replicas.Bounds
	// ScaleDownWindow is the stabilization window for scaling down.
	ScaleDownWindow *time.Duration
	// IsIHPA says that it is a Reactive IHPA, which follows the same rule.
	IsIHPA bool
}

// Settings are Options with nothing left out.
type Settings struct {
	PodCapacity float64
	Startup     time.Duration
	// Lead is how far ahead Bellows orders pods. It is Startup unless Live is set.
	Lead   time.Duration
	Live   bool
	Risk   float64
	Bounds replicas.Bounds
	HPA    HPA
	// PresentIsIHPA is HPAOptions.IsIHPA.
	PresentIsIHPA bool
	Chosen        Chosen
}

// Chosen marks the settings that the caller did not give.
type Chosen struct {
	PodCapacity, Startup, Risk, HPATarget bool
	// FromTarget says that the pod capacity comes from the HPA's target, and not from mean demand.
	FromTarget bool
	// FromPods says that the start-up time is Options.PodStartup.
	FromPods bool
}

func (o Options) settle(demand series.Series) (Settings, error) {
	if target := o.HPA.Target; !(target >= 0) || math.IsInf(target, 1) {
		return Settings{}, fmt.Errorf("the HPA's target is %v: it must be a finite number above 0", target)
	}
	if marks := len(o.Saturated); marks != 0 && marks != len(demand.Values) {
		return Settings{}, fmt.Errorf("saturation is known for %d steps, and the history has %d", marks, len(demand.Values))
	}
	known := cmp.Or(o.Startup, o.PodStartup)
	s := Settings{
		PodCapacity:   o.PodCapacity,
		Startup:       ptr.Deref(known, DefaultStartup),
		Live:          o.Live,
		PresentIsIHPA: o.HPA.IsIHPA,
		Risk:          cmp.Or(o.Risk, planner.DefaultRisk),
		Bounds:        boundsOr(o.Bounds, replicas.Bounds{Min: 1, Max: Unbounded}),
		Chosen: Chosen{
			PodCapacity: o.PodCapacity == 0,
			Startup:     o.Startup == nil,
			FromPods:    o.Startup == nil && o.PodStartup != nil,
			Risk:        o.Risk == 0,
			HPATarget:   o.HPA.Target == 0 && o.HPA.Utilization == 0,
		},
	}
	s.HPA = HPA{
		Utilization:     cmp.Or(o.HPA.Utilization, DefaultUtilization),
		Bounds:          boundsOr(o.HPA.Bounds, s.Bounds),
		ScaleDownWindow: ptr.Deref(o.HPA.ScaleDownWindow, DefaultScaleDownWindow),
	}
	switch {
	case o.PodCapacity != 0 && o.HPA.Target != 0:
		s.HPA.Utilization = o.HPA.Target / o.PodCapacity
	case o.HPA.Target != 0:
		s.PodCapacity, s.Chosen.FromTarget = roundDigits(o.HPA.Target/s.HPA.Utilization, 4), true
		s.HPA.Utilization = o.HPA.Target / s.PodCapacity
	case o.PodCapacity == 0:
		if s.PodCapacity = roundDigits(mean(demand.Values)/TypicalPods, 2); s.PodCapacity == 0 {
			return Settings{}, errors.New("demand is zero throughout, so it suggests no pod capacity: give one")
		}
	}
	s.Lead = s.Startup
	if err := s.validate(demand.Step); err != nil || !s.Live {
		return s, err
	}
	live, err := portrait.Forecast{Risk: s.Risk, Startup: known}.Tune(planner.Config{}, metric.Metric{Target: s.PodCapacity}, pods.Fleet{})
	if s.Lead = live.Startup; known == nil {
		// The services assume a time of their own. This is the most whole steps that its lead allows for.
		s.Startup = s.Lead - portrait.Step
	}
	return s, err
}

func (s Settings) validate(step time.Duration) error {
	if err := s.plannerConfig(step).Validate(); err != nil {
		return err
	}
	switch {
	case s.Live && step != portrait.Step:
		return fmt.Errorf("the history's step is %s: the live services read steps of %s", FormatDuration(step), FormatDuration(portrait.Step))
	case s.Startup > MaxStartup:
		return fmt.Errorf("startup is %s, %w of %s, the longest that an IHPA takes", FormatDuration(s.Startup), ErrTooLarge, FormatDuration(MaxStartup))
	case s.Bounds.Min < 1 || s.Bounds.Max < s.Bounds.Min:
		return fmt.Errorf("replicas are bounded by %d and %d: the minimum must be from 1 to the maximum", s.Bounds.Min, s.Bounds.Max)
	case s.HPA.Bounds.Min < 1 || s.HPA.Bounds.Max < s.HPA.Bounds.Min:
		return fmt.Errorf("the HPA's replicas are bounded by %d and %d: the minimum must be from 1 to the maximum", s.HPA.Bounds.Min, s.HPA.Bounds.Max)
	case !(s.HPA.Utilization > 0) || math.IsInf(s.HPA.Utilization, 1):
		return fmt.Errorf("the HPA's target is %v of the pod capacity: it must be a finite share above 0", s.HPA.Utilization)
	case s.HPA.ScaleDownWindow < 0 || s.HPA.ScaleDownWindow > maxScaleDownWindow && !s.PresentIsIHPA:
		return fmt.Errorf("the HPA's scale-down window is %s: Kubernetes accepts 0s to 1h", FormatDuration(s.HPA.ScaleDownWindow))
	}
	return nil
}

func (s Settings) plannerConfig(step time.Duration) planner.Config {
	return planner.Config{Step: step, Startup: s.Lead, Risk: s.Risk, PodCapacity: s.PodCapacity}
}

// servesAfter is the start-up time that every scaler is scored with. Measured
// ones are often below a step, and a Course would take those for none at all.
func (s Settings) servesAfter() time.Duration {
	if s.Live {
		return (s.Startup + portrait.Step - 1).Truncate(portrait.Step)
	}
	return s.Startup
}

func boundsOr(given, fallback replicas.Bounds) replicas.Bounds {
	return replicas.Bounds{Min: cmp.Or(given.Min, fallback.Min), Max: cmp.Or(given.Max, fallback.Max)}
}

// mean skips gaps. It divides as it goes, because a sum could overflow.
func mean(values []float64) float64 {
	var m float64
	for i, value := range measured(values) {
		m += (value - m) / float64(i+1)
	}
	return m
}

// roundDigits keeps some significant digits, so that people can read and retype a setting.
func roundDigits(x float64, digits int) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	if err != nil {
		return x
	}
	return rounded
}

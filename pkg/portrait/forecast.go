package portrait

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

const (
	// Step is the time between a forecast's readings, and between its orders.
	Step = time.Minute
	// HistorySpan is how much history a forecast starts from.
	HistorySpan = 28 * 24 * time.Hour

	// A rate from Prometheus trails the demand that it measures, and an order takes a moment to arrive.
	readingDelay = 30 * time.Second
	// assumedStartup stands in until a pod has been seen to start.
	assumedStartup = 2 * time.Minute
	longestStartup = 2 * time.Hour
	// outlookSteps is how long pods are still ordered on time if the portrait is not renewed.
	outlookSteps = 15
)

// Forecast holds the settings of the Forecast algorithm.
type Forecast struct {
	// Risk is the share of time in which demand may exceed what the ready pods serve.
	Risk float64
	// Startup is nil when it is to be measured from the pods.
	Startup *time.Duration
}

func parseForecast(path *field.Path, config *runtime.RawExtension) (Forecast, error) {
	forecast := Forecast{Risk: planner.DefaultRisk}
	if config == nil {
		return forecast, nil
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(config.Raw, &settings); err != nil {
		return Forecast{}, flaw.Invalid(path, "must be a map of settings")
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text := strings.Trim(string(settings[name]), `"`) // Templates often quote numbers.
		switch name {
		case "risk":
			risk, err := strconv.ParseFloat(text, 64)
			if inRange := risk > 0 && risk < 1; err != nil || !inRange {
				return Forecast{}, flaw.Invalid(path.Child(name), "is %s: it must be a share above 0 and below 1, such as 0.01", settings[name])
			}
			forecast.Risk = risk
		case "startup":
			startup, err := time.ParseDuration(text)
			if err != nil || startup < 0 || startup > longestStartup {
				return Forecast{}, flaw.Invalid(path.Child(name), "is %s: it must be a duration of up to 2h, such as 90s", settings[name])
			}
			forecast.Startup = &startup
		default:
			return Forecast{}, flaw.Invalid(path.Child(name), "is not a setting of Forecast, which has risk and startup")
		}
	}
	return forecast, nil
}

// ErrNoPod means that a utilization target has no requests to refer to.
var ErrNoPod = errors.New("there is no pod whose requests say what one can serve")

// Tune returns the planner's settings for a metric and a workload's pods. What
// the pods do not show now is kept from the earlier settings, which may be zero.
func (f Forecast) Tune(earlier planner.Config, m metric.Metric, fleet pods.Fleet) (planner.Config, error) {
	config := planner.Config{Step: Step, Risk: f.Risk, Startup: earlier.Startup, PodCapacity: earlier.PodCapacity}
	switch measured, ok := pods.Startup(fleet.Pods); {
	case f.Startup != nil:
		config.Startup = lead(*f.Startup)
	case ok:
		config.Startup = lead(measured)
	case config.Startup == 0:
		config.Startup = lead(assumedStartup)
	}

	var err error
	switch {
	case !m.IsUtilization():
		config.PodCapacity = m.Target
	case len(fleet.Pods) > 0:
		config.PodCapacity, err = leastCapacity(m, fleet.Pods)
	case config.PodCapacity == 0:
		err = ErrNoPod
	}
	if err != nil {
		return planner.Config{}, err
	}
	return config, config.Validate()
}

// leastCapacity goes by the smallest pod, so that a rollout to larger ones lowers the count only once it is complete.
func leastCapacity(m metric.Metric, all []*corev1.Pod) (float64, error) {
	least := math.Inf(1)
	for _, pod := range all {
		capacity, err := m.Capacity(pod)
		if err != nil {
			return 0, err
		}
		least = min(least, capacity)
	}
	return least, nil
}

// lead returns how far ahead pods are ordered, in whole steps.
func lead(startup time.Duration) time.Duration {
	return (startup + readingDelay + Step - 1).Truncate(Step)
}

// Orders returns a planner's order for its next step, and those that it expects to follow.
func Orders(p *planner.Planner) Curve {
	plan := p.Plan()
	if !plan.Known {
		return nil
	}
	curve := Curve{{Time: p.Next(), Replicas: plan.Replicas}}
	for i, replicas := range p.Outlook(outlookSteps) {
		// The step after this one gets an order of its own a moment after it
		// begins. A guess in its place would move pods for those few seconds.
		if i > 0 {
			curve = append(curve, Point{Time: p.Next().Add(time.Duration(i+1) * Step), Replicas: replicas})
		}
	}
	return curve
}

// Package stability reads an IHPA's stability checkers, and judges what they see.
package stability

import (
	"cmp"
	"fmt"
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/gray"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Period is the time between two rounds of checks while a change is under way.
const Period = 15 * time.Second

// A Checker is one question: a comparison of one metric, or a call to a plug-in. Exactly one of its last three fields is set.
type Checker struct {
	Action   kapacity.StabilizationActionType
	CoolDown time.Duration

	Comparison *Comparison
	Plugin     *kapacity.Plugin
	// Flaw makes the checker fail each time, which pauses changes.
	Flaw error
}

// A Comparison is an anomaly while "actual operator target" is true.
type Comparison struct {
	Spec     autoscalingv2.MetricSpec
	Metric   metric.Metric
	Operator kapacity.Operator
}

// Compile returns a checker for each metric and each plug-in.
func Compile(path *field.Path, specs []kapacity.StabilityChecker) (checkers []Checker) {
	for i, spec := range specs {
		path := path.Index(i)
		checker := Checker{Action: spec.StabilizationAction, CoolDown: time.Duration(spec.CoolDownSeconds) * time.Second}
		switch external := spec.Type == kapacity.StabilityCheckerExternal; {
		case external && spec.External == nil:
			checker.Flaw = flaw.Missing(path.Child("external"), spec.Type)
		case external:
			checker.Plugin = &spec.External.Plugin
		case spec.Metrics == nil || len(spec.Metrics.Metrics) == 0:
			checker.Flaw = flaw.Missing(path.Child("metrics"), spec.Type)
		default:
			for j, m := range spec.Metrics.Metrics {
				checkers = append(checkers, checker.comparing(path.Child("metrics", "metrics").Index(j), m))
			}
			continue
		}
		checkers = append(checkers, checker)
	}
	return checkers
}

func (c Checker) comparing(path *field.Path, spec kapacity.MetricSpec) Checker {
	m, err := metric.ParseThreshold(path, spec.MetricSpec)
	if c.Flaw = err; err == nil {
		c.Comparison = &Comparison{Spec: spec.MetricSpec, Metric: m, Operator: cmp.Or(spec.Operator, ">")}
	}
	return c
}

// An Answer is what one checker saw.
type Answer struct {
	Anomaly bool
	Why     string
	Err     error
}

// Judge compares a value that is in the same terms as the target.
func (c Comparison) Judge(actual float64) Answer {
	if !series.Measured(actual) {
		return Answer{Err: fmt.Errorf("%s is NaN, infinite or negative", c.Metric)}
	}
	order := cmp.Compare(actual, c.Metric.Target)
	if math.Abs(actual-c.Metric.Target) <= 1e-9*c.Metric.Target { // Sums and means are not exact.
		order = 0
	}
	holds := map[kapacity.Operator]bool{"==": order == 0, ">": order > 0, "<": order < 0, ">=": order >= 0, "<=": order <= 0}
	return Answer{
		Anomaly: holds[c.Operator],
		Why:     fmt.Sprintf("%s is %s, which is %s %s", c.Metric, c.Metric.Format(actual), c.Operator, c.Metric.Format(c.Metric.Target)),
	}
}

// Conclude makes one finding of the checkers' answers. Rollback outranks Pause,
// a checker that fails acts as Pause, and the longest cool-down applies.
func Conclude(checkers []Checker, answers []Answer, at time.Time) gray.Finding {
	finding := gray.Finding{At: at}
	for i, answer := range answers {
		action, why := checkers[i].Action, answer.Why
		if answer.Err != nil {
			action, why = kapacity.StabilizationPause, "a check failed: "+answer.Err.Error()
		} else if !answer.Anomaly {
			continue
		}
		if finding.Action == "" || finding.Action == kapacity.StabilizationPause && action == kapacity.StabilizationRollback {
			finding.Action, finding.Why = action, why
		}
		finding.CoolDown = max(finding.CoolDown, checkers[i].CoolDown)
	}
	return finding
}

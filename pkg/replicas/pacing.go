package replicas

import (
	"fmt"
	"slices"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/gray"
	"github.com/bellows-autoscaler/bellows/pkg/stability"
)

// compilePacing reads the gray strategies and the stability checkers.
func (p *Policy) compilePacing(spec kapacity.IntelligentHorizontalPodAutoscalerSpec) {
	behaviorPath, checkersPath := specPath.Child("behavior"), specPath.Child("stabilityCheckers")
	up, down := spec.Behavior.ScaleUp.GrayStrategy, spec.Behavior.ScaleDown.GrayStrategy
	p.Checkers = stability.Compile(checkersPath, spec.StabilityCheckers)
	p.Gray = gray.Plan{Up: up, Down: down, Checked: len(p.Checkers) > 0}

	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	if up != nil && up.GrayState != kapacity.PodStateOnline {
		warn("%s is %s, but pods that are added are always Online", behaviorPath.Child("scaleUp", "grayStrategy", "grayState"), up.GrayState)
	}
	if down != nil && down.GrayState == kapacity.PodStateOnline {
		warn("%s is Online, which on the way down means Deleted", behaviorPath.Child("scaleDown", "grayStrategy", "grayState"))
	}
	var plugins []string
	for _, checker := range p.Checkers {
		switch {
		case checker.Flaw != nil:
			warn("%v, and until then changes that are checked stay paused", checker.Flaw)
		case checker.Plugin == nil:
		case slices.Contains(plugins, checker.Plugin.Name):
			warn("%s names the plug-in %q more than once", checkersPath, checker.Plugin.Name)
		default:
			plugins = append(plugins, checker.Plugin.Name)
		}
	}

	const notForHPA = "cannot be used with an HPA as the target, since the HPA makes the changes; remove it, or target the workload"
	switch {
	case !p.Floor:
	case p.Gray.Stepped():
		p.refuse(flaw.Invalid(behaviorPath, "has a grayStrategy, which "+notForHPA))
	case p.Gray.Checked:
		p.refuse(flaw.Invalid(checkersPath, notForHPA))
	}
}

// Paced adds to a decision's verdict where its change has got to, and what it waits for.
func Paced(verdict Verdict, step gray.Step) Verdict {
	change := step.Change
	tell := func(format string, args ...any) { verdict.Message += " " + fmt.Sprintf(format, args...) }
	switch {
	case !step.Changing():
	case step.Wait == gray.ForCalm:
		verdict.True, verdict.Reason = false, kapacity.ReasonStabilityPaused
		done := "paused at"
		if step.Alarm.Action == kapacity.StabilizationRollback {
			verdict.Reason, done = kapacity.ReasonStabilityRolledBack, "rolled back to"
		}
		tell("The change is %s %s, because %s. It resumes once every checker has passed for its cool-down; a metric that is absent must be exported, from zero, or its checker removed.", done, step.Counts, step.Alarm.Why)
	case change.Percent == 0 && step.Wait == gray.ForCheck:
		tell("The change to %d waits for the stability checkers.", change.To)
	case step.Wait == gray.ForBrake:
		tell("The fleet's brake keeps the parked pods: %s.", step.Counts)
	case step.Online == change.To && step.Wait != gray.ForPods:
		tell("Observing with %s.", step.Counts)
	default:
		tell("Gray change from %d to %d is at %d%%: %s.", change.From, change.To, change.Percent, step.Counts)
	}
	if step.Wait == gray.ForPods && !change.Frozen.IsZero() {
		tell("It waits for the pods to follow; the ReplicaProfile says why they do not.")
	}
	return verdict
}

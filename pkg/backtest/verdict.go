package backtest

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// RiskAllowance is how far over its budget a run still counts as having
	// kept it: a few days of history cannot measure a small share more finely.
	RiskAllowance = 1.25
	// samePods is the difference in pods, as a share, that is not worth a change of autoscaler.
	samePods = 0.02
	// fewShortSteps is the least that a budget must allow for the measured risk to mean much.
	fewShortSteps = 10
)

// A Verdict says whether Bellows is worth using on a workload.
type Verdict string

// The verdicts, from best to worst.
const (
	// VerdictHelps means that Bellows kept the budget with fewer pods than any HPA that did.
	VerdictHelps Verdict = "Helps"
	// VerdictTunedHPAAsGood means that Bellows improves on the present HPA, and that tuning it would too.
	VerdictTunedHPAAsGood Verdict = "TunedHPAAsGood"
	// VerdictNoGain means that the present HPA keeps the budget with about as few pods, or fewer.
	VerdictNoGain Verdict = "NoGain"
	// VerdictMissedBudget means that Bellows was short too often.
	VerdictMissedBudget Verdict = "MissedBudget"
)

// Kept says whether a score is within the risk budget, give or take RiskAllowance.
func (r *Result) Kept(score Score) bool {
	return score.ShortShare <= RiskAllowance*r.Settings.Risk
}

// Verdict weighs the three runs.
func (r *Result) Verdict() Verdict {
	asCheap := func(hpa *HPARun) bool { return r.Bellows.Pods > (1-samePods)*hpa.Pods }
	switch {
	case !r.Kept(r.Bellows.Score):
		return VerdictMissedBudget
	case r.Kept(r.Present.Score) && asCheap(&r.Present):
		return VerdictNoGain
	case r.Tuned != nil && asCheap(r.Tuned):
		return VerdictTunedHPAAsGood
	default:
		return VerdictHelps
	}
}

// Headline is the verdict in one sentence.
func (r *Result) Headline() string {
	ours := r.standing(r.Bellows.Score)
	switch r.Verdict() {
	case VerdictMissedBudget:
		return fmt.Sprintf("Bellows missed the %s risk budget on this history.", FormatShare(r.Settings.Risk))
	case VerdictNoGain:
		return fmt.Sprintf("Bellows would not help here: the %s %s and is as cheap, or cheaper.", r.PresentName(), r.standing(r.Present.Score))
	case VerdictTunedHPAAsGood:
		return fmt.Sprintf("Bellows %s, but a well-tuned HPA would be as cheap, or cheaper.", ours)
	default:
		if r.Tuned == nil {
			return fmt.Sprintf("Bellows %s, and no HPA setting that was tried does as well.", ours)
		}
		return fmt.Sprintf("Bellows %s with %s than the best-tuned HPA.", ours, comparePods(r.Bellows.Pods, r.Tuned.Pods))
	}
}

// standing words a score that counts as kept. One that needs the allowance is not said to keep the budget.
func (r *Result) standing(score Score) string {
	budget := FormatShare(r.Settings.Risk)
	if score.ShortShare > r.Settings.Risk {
		return fmt.Sprintf("runs a little over the %s risk budget (%s)", budget, FormatShare(score.ShortShare))
	}
	return fmt.Sprintf("keeps the %s risk budget", budget)
}

// PresentName names the present HPA, without claiming that an assumed one is the user's.
func (r *Result) PresentName() string {
	if r.Settings.Chosen.HPATarget {
		return "HPA at " + FormatShare(r.Settings.HPA.Utilization)
	}
	return "present " + r.Settings.presentKind()
}

// Findings are the sentences that back the headline.
func (r *Result) Findings() []string {
	findings := []string{
		fmt.Sprintf("Bellows was under capacity %s.", r.againstBudget(r.Bellows.Score)),
		fmt.Sprintf("The %s was under capacity %s. Bellows used %s.",
			r.PresentName(), r.againstBudget(r.Present.Score), comparePods(r.Bellows.Pods, r.Present.Pods)),
	}
	if r.Tuned == nil {
		findings = append(findings, "No HPA setting that was tried is under capacity as seldom.")
	} else {
		findings = append(findings, fmt.Sprintf("The best-tuned HPA, picked in hindsight (%s), was under capacity %s. Bellows used %s.",
			r.Tuned.HPA, r.againstBudget(r.Tuned.Score), comparePods(r.Bellows.Pods, r.Tuned.Pods)))
	}
	if capped := r.shortAtMax(); capped > 0 {
		findings = append(findings, fmt.Sprintf("For %s, demand needed more than the maximum of %d pods, which no scaler can cure.",
			FormatDuration(capped), r.Settings.Bounds.Max))
	}
	return findings
}

func (r *Result) againstBudget(score Score) string {
	standing := "over the budget"
	switch {
	case score.ShortShare == 0:
		return "at no time"
	case score.ShortShare <= r.Settings.Risk:
		standing = "within the budget"
	case r.Kept(score):
		standing = "a little over the budget"
	}
	return fmt.Sprintf("%s of the time, %s", FormatShare(score.ShortShare), standing)
}

func comparePods(ours, theirs float64) string {
	switch percent := math.Round(100 * (ours/theirs - 1)); {
	case percent < 0:
		return fmt.Sprintf("%.0f%% fewer pods", -percent)
	case percent > 0:
		return fmt.Sprintf("%.0f%% more pods", percent)
	default:
		return "as many pods"
	}
}

// shortAtMax returns the scored time in which even the most pods allowed were too few.
func (r *Result) shortAtMax() (total time.Duration) {
	for _, value := range r.Demand.Values[r.FirstScored():] {
		if exceeds(value/r.Settings.PodCapacity, r.Settings.Bounds.Max) {
			total += r.Demand.Step
		}
	}
	return total
}

// caveats lists what makes the figures less sure than they look.
func (r *Result) caveats() []string {
	var notes []string
	step, scored := r.Demand.Step, r.Demand.Values[r.FirstScored():]
	if r.WarmUp+step <= FullWarmUp {
		notes = append(notes, fmt.Sprintf("The history is shorter than %s, so the warm-up is %s instead of %s. Bellows has seen less than it needs to learn a week's shape.",
			FormatDuration(FullWarmUp+leastScored), FormatDuration(r.WarmUp), FormatDuration(FullWarmUp)))
	}
	steps := len(measured(scored))
	if slices.ContainsFunc(scored, math.IsNaN) {
		notes = append(notes, fmt.Sprintf("Gaps cover %s after the warm-up. Pods are paid for in them, and no scaler counts as short.",
			FormatDuration(time.Duration(len(scored)-steps)*step)))
	}
	if saturated := countTrue(r.Saturated); saturated > 0 {
		notes = append(notes, fmt.Sprintf("For %s the pods were at their limit. Bellows reads demand there as \"at least this much\". Scores use the recorded values, so every scaler may have been short for longer.",
			FormatDuration(time.Duration(saturated)*step)))
	}
	if float64(steps)*r.Settings.Risk < fewShortSteps {
		notes = append(notes, fmt.Sprintf("The budget allows fewer than %d short steps among the %d that are scored, so the measured risk is rough.", fewShortSteps, steps))
	}
	if startup := r.Settings.servesAfter(); startup%step != 0 {
		notes = append(notes, fmt.Sprintf("Steps of %s cannot show a start-up time of %s: a pod serves from the step in which its start-up ends, which flatters every scaler.",
			FormatDuration(step), FormatDuration(startup)))
	}
	return notes
}

func countTrue(marks []bool) (n int) {
	for _, mark := range marks {
		if mark {
			n++
		}
	}
	return n
}

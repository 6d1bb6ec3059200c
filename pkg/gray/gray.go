// Package gray paces a change of a workload's online count: in steps, with a
// time of observation at the end, and only while the stability checkers find
// nothing wrong. Plan.Advance is the whole of it. The caller stores the state
// that it returns, and calls again when anything changes and at Step.Revisit.
package gray

import (
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

const (
	// A step needs a finding of health this fresh, so that it has seen the effect of the step before.
	freshFor = time.Second
	// settleTime is how long pods may take to follow a step before its clock is stopped.
	settleTime = 2 * time.Second
)

// A Plan is how an IHPA wants its changes made. The zero plan makes each in one jump.
type Plan struct {
	Up, Down *kapacity.GrayStrategy
	// Checked says that there are stability checkers.
	Checked bool
}

// Stepped reports whether either direction has a strategy.
func (p Plan) Stepped() bool { return p.Up != nil || p.Down != nil }

// A Finding is the result of one round of all the stability checkers.
type Finding struct {
	At time.Time
	// Action is empty if all is well.
	Action   kapacity.StabilizationActionType
	CoolDown time.Duration
	Why      string
}

// Input is the world as it is now.
type Input struct {
	Now time.Time
	// Target is the count to head for. It is from Min to Max.
	Target, Min, Max int32
	// Online is the count that the workload really has.
	Online int32
	// Doubt says that a provider is unknown, so that nothing may fall.
	Doubt bool
	// Finding is the latest. It is zero if there is none.
	Finding Finding
}

// A Wait says why a change does not go on.
type Wait int

// The reasons to wait.
const (
	NoWait Wait = iota
	// ForClock is the interval between steps, or the observation.
	ForClock
	// ForCheck means that a step is due, and needs a new finding.
	ForCheck
	// ForCalm means that there is an alarm.
	ForCalm
	// ForData means that a provider is unknown.
	ForData
	// ForPods means that the last step has not been carried out.
	ForPods
)

// A Step is the state to store and apply.
type Step struct {
	State
	Wait Wait
	// Revisit is when time alone moves the change on, or zero.
	Revisit time.Time
}

// Advance takes at most one step. While no change is under way, the online count of s is not read.
func (p Plan) Advance(s State, in Input) Step {
	if !s.Changing() {
		s.Online = in.Online
	}
	s.confine(in)
	p.aim(&s, in)
	p.heed(&s, in)

	step := Step{State: s}
	if s.Changing() {
		p.proceed(&step, in)
	}
	step.confine(in)
	return step
}

// confine applies the bounds, which nothing holds back.
func (s *State) confine(in Input) {
	s.moveTo(min(max(s.Online, in.Min), in.Max), kapacity.PodStateDeleted)
	s.Cutoff = min(s.Cutoff, in.Max-s.Online)
	s.Standby = min(s.Standby, in.Max-s.Online-s.Cutoff)
}

// aim points the change at the target. A new target starts from where the last change had got to.
func (p Plan) aim(s *State, in Input) {
	old, target := s.Change, in.Target
	if s.Changing() && in.Doubt && target <= max(s.Online, in.Online) {
		// That is only the count being held, and no new wish.
		target = min(max(old.To, in.Min), in.Max)
	}
	if target > s.Online && p.Up == nil {
		s.moveTo(target, "")
	} else if s.Changing() && target == old.To {
		return
	}
	if target == s.Online && s.Parked() == 0 {
		s.Change = Change{}
		return
	}

	next := Change{Origin: s.Online, From: s.Online, To: target}
	if s.Changing() && old.rises() == next.rises() {
		// A target that keeps moving must not get steps any faster.
		next.Stepped, next.Frozen = old.Stepped, old.Frozen
	}
	if s.Changing() && (old.Origin > max(target, s.Online) || old.rises() && next.rises()) {
		next.Origin = old.Origin
	}
	if target == s.Online {
		// Only the parked pods are left, and they get their time of observation.
		if next.Percent = 100; next.Stepped.IsZero() {
			next.Stepped = in.Now
		}
	}
	s.Change = next
}

// heed raises and ends alarms, and rolls back.
func (p Plan) heed(s *State, in Input) {
	finding := in.Finding
	switch {
	case !p.Checked, !s.Changing() && !in.Now.Before(s.Alarm.Until):
		s.Alarm = Alarm{}
	case !s.Changing(), finding.At.IsZero():
	case finding.Action == "":
		if !finding.At.Before(s.Alarm.Until) {
			s.Alarm = Alarm{}
		}
	default:
		if s.Alarm.Action != kapacity.StabilizationRollback || finding.Action == kapacity.StabilizationRollback {
			s.Alarm.Action, s.Alarm.Why = finding.Action, finding.Why
		}
		if until := finding.At.Add(finding.CoolDown); until.After(s.Alarm.Until) {
			s.Alarm.Until = until
		}
	}

	origin := min(max(s.Change.Origin, in.Min), in.Max)
	if s.Changing() && s.Alarm.Action == kapacity.StabilizationRollback && (origin >= s.Online || !in.Doubt) {
		s.moveTo(origin, kapacity.PodStateDeleted)
		s.Change = Change{Origin: origin, From: origin, To: s.Change.To}
	}
}

// proceed takes the next step of the change, or says what it waits for.
func (p Plan) proceed(s *Step, in Input) {
	strategy := p.Down
	if s.Change.rises() {
		strategy = p.Up
	}
	lagging := strategy != nil && !s.Change.rises() && !s.Change.Stepped.IsZero() && in.Online > s.Online
	settled := s.Change.Stepped.Add(settleTime)
	switch {
	case s.Alarmed():
		s.Wait, s.Revisit = ForCalm, s.Alarm.Until
	case in.Doubt && s.Online >= s.Change.To:
		s.Wait = ForData
	case lagging && in.Now.Before(settled):
		s.Wait, s.Revisit = ForPods, settled
		return
	case lagging:
		s.Wait = ForPods
	}
	if s.Wait != NoWait {
		s.Progress = s.Freeze(in.Now)
		return
	}
	s.Progress = s.thaw(in.Now)

	switch due := s.Change.due(strategy); {
	case in.Now.Before(due):
		s.Wait, s.Revisit = ForClock, due
	case p.Checked && in.Finding.At.Before(in.Now.Add(-freshFor)):
		s.Wait = ForCheck
	case strategy == nil || s.Change.Percent == 100:
		s.State = State{Counts: pods.Counts{Online: s.Change.To}}
	default:
		s.take(strategy, in.Now)
		s.Wait, s.Revisit = ForClock, s.Change.due(strategy)
	}
}

// due returns when the present wait ends.
func (c Change) due(strategy *kapacity.GrayStrategy) time.Time {
	switch {
	case strategy == nil || c.Stepped.IsZero():
		return time.Time{}
	case c.Percent == 100:
		return c.Stepped.Add(time.Duration(strategy.ObservationSeconds) * time.Second)
	default:
		return c.Stepped.Add(time.Duration(strategy.ChangeIntervalSeconds) * time.Second)
	}
}

func (s *State) take(strategy *kapacity.GrayStrategy, now time.Time) {
	c := &s.Change
	c.Percent, c.Stepped = min(100, c.Percent+strategy.ChangePercent), now
	distance := max(c.To-c.From, c.From-c.To)
	moved := min(distance, max(1, int32(int64(distance)*int64(c.Percent)/100)))
	// The bounds may have moved the count further already.
	if c.rises() {
		s.moveTo(max(s.Online, c.From+moved), "")
	} else {
		s.moveTo(min(s.Online, c.From-moved), strategy.GrayState)
	}
}

package brake

import (
	"fmt"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

// Losing one pod halves the smallest workloads every day, and is no more than the brake would allow.
const leastDrop = 2

// A Sighting is what the fleet needs to know of one workload.
type Sighting struct {
	// Watched says that a collapse of its metrics would be a drop. One that is at its
	// minimum, under a schedule or without data can show none, so it does not thin the share.
	Watched bool
	// Dropping says that its metrics have asked for a deep scale-in that nothing announced, and it has not got there yet.
	Dropping bool
	// Since is when the drop began. It is zero for one that was found under way.
	Since time.Time
	// Held says that the brake keeps it above what it has decided on.
	Held bool
}

// With returns the sighting of a workload that two policies decide for.
func (s Sighting) With(other Sighting) Sighting {
	if other.Since.After(s.Since) {
		s.Since = other.Since
	}
	return Sighting{Watched: s.Watched || other.Watched, Dropping: s.Dropping || other.Dropping, Since: s.Since, Held: s.Held || other.Held}
}

// Memory is what one call of Limit hands to the next. Without it a workload has
// no past to drop from, and waits a whole interval for its next step.
type Memory struct {
	Sighting
	history history
	// from is the count that the drop began at.
	from int32
	// floor is the least count until nextStep, which is zero while the brake is off.
	floor    int32
	nextStep time.Time
}

// Input is one decision, and the brake that it meets.
type Input struct {
	Namespace string
	Policy    replicas.Policy
	Seen      replicas.Observed
	// Target is the count that was decided on.
	Target int32
	Fleet  State
	// Stale says that an order may have been given that Fleet does not show.
	Stale bool
}

// A Limit is the brake's answer to a decision.
type Limit struct {
	// Replicas is the count to head for.
	Replicas int32
	// On says that the brake is on for this workload, whether or not that holds it.
	On bool
	// Why is a sentence, if that is more than the target.
	Why string
	// Revisit is when time alone lowers the count, or zero.
	Revisit time.Time
	Memory  Memory
}

// Limit returns how far a workload may fall. It does not change its arguments.
func (s Settings) Limit(in Input, m Memory) Limit {
	if in.Policy.Preview {
		return Limit{Replicas: in.Target}
	}
	m = s.observe(in, m)
	now, current := in.Seen.Now, min(in.Seen.Current, in.Policy.Bounds.Max)
	limit := Limit{Replicas: in.Target}

	cause := in.Fleet.causeIn(in.Namespace)
	if limit.On = cause != ""; !limit.On {
		m.floor, m.nextStep = 0, time.Time{}
	} else {
		m = s.pace(m, now, current, in.Target)
	}
	waiting := current
	if heading := in.Seen.Heading; heading != nil {
		waiting = min(waiting, *heading) // A short wait is no reason to call off a gray change.
	}
	switch graceEnds := m.Since.Add(s.Grace); {
	case in.Target < min(m.floor, current):
		limit.Replicas, limit.Revisit = min(m.floor, current), m.nextStep
		limit.Why = fmt.Sprintf("The fleet's brake holds %d until %s, because %s.", limit.Replicas, clock(m.nextStep), cause)
	case cause != "", in.Target >= waiting:
	case m.Dropping && now.Before(graceEnds) && s.armed(in.Fleet, now):
		// Without a scale-down window, the first workloads would be gone before there were enough to trip the brake.
		limit.Replicas, limit.Revisit = waiting, graceEnds
		limit.Why = fmt.Sprintf("The drop is sudden, so %d stay until %s, in case the whole fleet drops.", waiting, clock(graceEnds))
	case in.Stale:
		limit.Replicas, limit.Why = waiting, fmt.Sprintf("%d stay while the fleet's brake cannot be read.", waiting)
	}
	m.Held = cause != "" && limit.Replicas > in.Target
	limit.Memory = m
	return limit
}

// observe begins and ends a workload's drop.
func (s Settings) observe(in Input, m Memory) Memory {
	seen, first := in.Seen, m.history == nil
	if m.history = historyOf(in.Policy, seen, m.history); len(m.history) == 0 {
		return Memory{floor: m.floor, nextStep: m.nextStep}
	}
	if first && in.Fleet.trippedIn(in.Namespace) {
		// After a restart, any workload may be one of those that tripped the brake, until its metrics say otherwise.
		m.Dropping, m.from = true, seen.Current
	}

	wanted := wish(in.Policy, seen)
	if wanted.Doubt { // No data is no recovery.
		m.Watched = m.Dropping
		return m
	}
	if m.Dropping && (wanted.Replicas >= seen.Current || !s.deep(m.from, wanted.Replicas)) {
		m.Sighting = Sighting{}
	}
	usual := min(seen.Current, wish(in.Policy, m.history.supposing(seen, m.history.expected)).Replicas)
	if !m.Dropping && s.deep(usual, wanted.Replicas) {
		m.Dropping, m.Since, m.from = true, seen.Now, usual
	}
	m.Watched = m.Dropping || s.deep(usual, wish(in.Policy, m.history.supposing(seen, noLoad)).Replicas)
	return m
}

func (s Settings) deep(from, to int32) bool {
	return from-to >= leastDrop && reaches(from-to, from, s.Depth)
}

// pace moves the floor of a braked workload. The first step is a whole interval
// away, so that neither a restart nor working the brake gains one.
func (s Settings) pace(m Memory, now time.Time, current, target int32) Memory {
	stepDown := current - max(1, int32(s.Step*float64(current)))
	switch {
	case m.nextStep.IsZero():
		m.floor, m.nextStep = current, now.Add(s.Interval)
	case target < current && !now.Before(m.nextStep):
		m.floor, m.nextStep = stepDown, now.Add(s.Interval)
	default: // The floor follows a rise.
		m.floor = max(m.floor, stepDown)
	}
	return m
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

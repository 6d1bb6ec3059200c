package brake

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
)

// State is the brake of the whole fleet. What its pointers lead to is never changed.
type State struct {
	Spec   bellows.BrakeSpec
	Status bellows.BrakeStatus

	watched int32
	// calmSince is zero unless a trip is about to end.
	calmSince time.Time
}

// Trip returns the trip that is in force, or nil. One that was released by hand is not, even before Advance has seen that.
func (b State) Trip() *bellows.BrakeTrip {
	if trip := b.Status.Trip; trip != nil && !trip.Time.Equal(b.Spec.ReleasedTrip) {
		return trip
	}
	return nil
}

// On reports whether the brake is engaged or has tripped.
func (b State) On() bool { return b.Spec.Engaged || b.Trip() != nil }

// Engage returns the spec that keeps the brake on until it is released.
func (b State) Engage(reason string) bellows.BrakeSpec {
	return bellows.BrakeSpec{Engaged: true, Reason: reason, ReleasedTrip: b.Spec.ReleasedTrip}
}

// Release returns the spec that takes the brake off. It names the present trip, so that it cannot prevent the next.
func (b State) Release(reason string) bellows.BrakeSpec {
	spec := bellows.BrakeSpec{Reason: reason, ReleasedTrip: b.Spec.ReleasedTrip}
	if trip := b.Status.Trip; trip != nil {
		spec.ReleasedTrip = &trip.Time
	}
	return spec
}

func (b State) trippedIn(namespace string) bool {
	trip := b.Trip()
	return trip != nil && (trip.Namespace == "" || trip.Namespace == namespace)
}

func (b State) resting(now time.Time) bool {
	return b.Status.LastRelease != nil && now.Before(b.Status.LastRelease.RestUntil.Time)
}

// armed reports whether the brake could trip.
func (s Settings) armed(b State, now time.Time) bool {
	return s.MinWorkloads > 0 && int(b.watched) >= s.MinWorkloads && !b.resting(now)
}

// Advance trips or releases the brake. Call it when the census or the spec changes, and at revisit unless that is zero.
func (s Settings) Advance(b State, census Census, now time.Time) (next State, revisit time.Time) {
	b.watched = census.Total().Watched
	if b.Status.Trip != nil {
		b = s.sustain(b, census, now)
	}
	if s.armed(b, now) {
		b = s.trip(b, census, now)
	}

	switch trip := b.Status.Trip; {
	case trip != nil:
		revisit = trip.Deadline.Time
		if calm := b.calmSince.Add(s.Calm); !b.calmSince.IsZero() && calm.Before(revisit) {
			revisit = calm
		}
	case b.resting(now):
		revisit = b.Status.LastRelease.RestUntil.Time
	}
	return b, revisit
}

// trip begins a trip, or widens one that is confined to a namespace.
func (s Settings) trip(b State, census Census, now time.Time) State {
	since := now.Add(-lookback)
	if last := b.Status.LastRelease; last != nil && last.Time.After(since) {
		since = last.Time.Time
	}
	tally, namespace, collapsed := s.collapse(census, since)
	if !collapsed || b.trippedIn(namespace) {
		return b
	}
	trip := bellows.BrakeTrip{
		Time: stamp(now), Deadline: stamp(now.Add(s.Longest)), Namespace: namespace, Dropping: tally.Dropping, Watched: tally.Watched,
	}
	if confined := b.Status.Trip; confined != nil {
		trip.Time, trip.Namespace = confined.Time, "" // A release that is on its way still names it.
	}
	b.Status.Trip, b.calmSince = &trip, time.Time{}
	return b
}

// sustain ends a trip whose time has come. The share alone keeps it going: small
// workloads soon reach their target, which must not let go of the few large ones.
func (s Settings) sustain(b State, census Census, now time.Time) State {
	trip := b.Status.Trip
	if tally := census.tally(trip.Namespace, time.Time{}); reaches(tally.Dropping, tally.Watched, s.Share) {
		b.calmSince = time.Time{}
	} else if b.calmSince.IsZero() {
		b.calmSince = now
	}

	release := bellows.BrakeRelease{Time: stamp(now), RestUntil: stamp(now)}
	switch {
	case b.Trip() == nil:
		release.Cause, release.RestUntil = bellows.ReleaseManual, stamp(now.Add(s.Rest))
	case !b.calmSince.IsZero() && now.Sub(b.calmSince) >= s.Calm:
		release.Cause = bellows.ReleaseCalm
	case now.Before(trip.Deadline.Time):
		return b
	default:
		// The rest keeps anyone from holding the fleet for ever. One tenant's trip must not disarm it for the others.
		if release.Cause = bellows.ReleaseDeadline; trip.Namespace == "" {
			release.RestUntil = stamp(now.Add(s.Rest))
		}
	}
	b.Status, b.calmSince = bellows.BrakeStatus{LastRelease: &release}, time.Time{}
	return b
}

// stamp returns a time as it reads back from storage.
func stamp(t time.Time) metav1.MicroTime { return metav1.NewMicroTime(t.Truncate(time.Microsecond)) }

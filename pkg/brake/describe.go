package brake

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
)

// CheckReason refuses a reason that a Brake cannot hold.
func CheckReason(reason string) error {
	if length := utf8.RuneCountInString(reason); length > bellows.LongestBrakeReason {
		return fmt.Errorf("the reason has %d characters: it may have %d", length, bellows.LongestBrakeReason)
	}
	return nil
}

// Describe tells the state in a few sentences.
func (b State) Describe(now time.Time) string {
	story := []string{"The brake is off."}
	if b.On() {
		story[0] = "The brake is on."
	}
	tell := func(format string, args ...any) { story = append(story, fmt.Sprintf(format, args...)) }

	if b.Spec.Engaged {
		tell("It was put on by hand%s, and stays on until it is taken off.", b.reason())
	}
	switch trip, last := b.Trip(), b.Status.LastRelease; {
	case trip != nil:
		tell("It tripped at %s, because %s.", clock(trip.Time.Time), tripCause(trip))
		if trip.Namespace != "" {
			tell("The trip holds only the namespace %s.", trip.Namespace)
		}
		tell("The trip ends when the metrics recover, or at %s.", clock(trip.Deadline.Time))
	case b.Status.Trip != nil:
		tell("Its trip was ended by hand, and it can trip again after a rest.")
	case last != nil:
		tell("Its last trip ended at %s, %s.", clock(last.Time.Time), releaseCauses[last.Cause])
		if b.resting(now) {
			tell("It can trip again from %s.", clock(last.RestUntil.Time))
		}
	}
	return strings.Join(story, " ")
}

var releaseCauses = map[bellows.ReleaseCause]string{
	bellows.ReleaseCalm:     "when the fleet was calm",
	bellows.ReleaseDeadline: "when its time was up",
	bellows.ReleaseManual:   "by hand",
}

// causeIn returns why the brake holds a namespace, or nothing if it does not.
func (b State) causeIn(namespace string) string {
	switch {
	case b.Spec.Engaged:
		return "it was put on by hand" + b.reason()
	case b.trippedIn(namespace):
		return tripCause(b.Trip())
	default:
		return ""
	}
}

func (b State) reason() string {
	if b.Spec.Reason == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", b.Spec.Reason)
}

func tripCause(trip *bellows.BrakeTrip) string {
	return fmt.Sprintf("%d of %d metric-driven workloads wanted a deep, unexpected scale-in at once", trip.Dropping, trip.Watched)
}

package podstate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// A Verb is a kind of action.
type Verb string

// The actions that give back, and so need no one's leave.
const (
	// Serve switches a pod's traffic on, in the way that it was switched off, and then labels it.
	Serve Verb = "serve"
	// Grow asks for a pod's resources back.
	Grow Verb = "grow"
	// Note brings a pod's marks in line with what has become of it.
	Note Verb = "note"
	// Rest labels a pod whose resources have been given up.
	Rest Verb = "rest"
)

// The actions that take away.
const (
	// Cut claims a pod, switches its traffic off, and then labels it.
	Cut Verb = "cut"
	// Save writes down a pod's requests.
	Save Verb = "save"
	// Shrink lowers them.
	Shrink Verb = "shrink"
	// Doom gives a pod the lowest deletion cost.
	Doom Verb = "doom"
)

// The outcomes that need no write.
const (
	// Done means that the pod has reached its goal.
	Done Verb = "done"
	// Await means that its node has yet to carry out a resize.
	Await Verb = "await"
	// StayCutoff means that it cannot go on Standby.
	StayCutoff Verb = "stay cut off"
	// Replace means that its resources cannot be restored.
	Replace Verb = "replace"
)

// Gives reports whether the verb is an action that takes nothing away.
func (v Verb) Gives() bool { return v == Serve || v == Grow || v == Note || v == Rest }

// Takes reports whether it is one that does.
func (v Verb) Takes() bool { return v == Cut || v == Save || v == Shrink || v == Doom }

// An Action is the next thing to do to a pod.
type Action struct {
	Verb Verb
	// Patch is the whole of any action but Serve and Cut.
	Patch workload.PodPatch
	// Why is the reason for StayCutoff and Replace.
	Why string
}

// Next returns the next action towards a goal. Traffic is cut before resources go, and returns after they have.
func (w Workload) Next(g Goal, now time.Time) Action {
	pod := g.Pod
	switch {
	case doomed(pod) && !g.Doomed:
		return Action{Verb: Note, Patch: spare(pod)}
	case g.State != kapacity.PodStateOnline && !labelled(pod) && w.cutByAnother(pod):
		return Action{Verb: Serve}
	case g.State != kapacity.PodStateOnline && (!labelled(pod) || !off(pod)):
		return Action{Verb: Cut}
	case g.Doomed && deletionCost(pod) != lowestCost:
		return Action{Verb: Doom, Patch: doom(pod, w.Target)}
	case g.Leaving && g.State != kapacity.PodStateOnline:
		return Action{Verb: Done}
	case g.State == kapacity.PodStateStandby:
		return w.shrink(pod, now)
	case has(pod, ResourcesAnnotation):
		return grow(pod, now)
	case g.State == kapacity.PodStateCutoff && pods.State(pod) != g.State:
		return Action{Verb: Note, Patch: Label(g.State)}
	case g.State == kapacity.PodStateOnline && Parked(pod):
		return Action{Verb: Serve}
	case g.State == kapacity.PodStateOnline && !g.Doomed && has(pod, workload.HolderAnnotation):
		return Action{Verb: Note, Patch: forget(workload.HolderAnnotation)}
	default:
		return Action{Verb: Done}
	}
}

// Parked reports whether a pod is out of traffic, or is labelled so.
func Parked(pod *corev1.Pod) bool { return labelled(pod) || off(pod) }

// cutByAnother reports whether a plug-in that the profile no longer names was told to switch the pod off.
func (w Workload) cutByAnother(pod *corev1.Pod) bool {
	return has(pod, TrafficAnnotation) && !equality.Semantic.DeepEqual(SwitchedOffBy(pod), w.Traffic)
}

func (w Workload) shrink(pod *corev1.Pod, now time.Time) Action {
	if why := unshrinkable(pod); why != "" {
		return Action{Verb: StayCutoff, Why: why}
	}
	if !has(pod, ResourcesAnnotation) {
		patch := Claim(w.Target, nil)
		patch.Annotations[ResourcesAnnotation], patch.IfUnchanged = encode(cpuRequests(pod)), true
		return Action{Verb: Save, Patch: patch}
	}
	original, err := saved(pod)
	if err != nil {
		return Action{Verb: StayCutoff, Why: err.Error()}
	}
	small := original.atMost(w.StandbyCPU)
	switch patch, why := small.resize(pod), refusal(pod, now); {
	case patch != nil:
		return Action{Verb: Shrink, Patch: *patch}
	case !small.inForce(pod) && why != "":
		return Action{Verb: StayCutoff, Why: why}
	case !small.inForce(pod):
		return Action{Verb: Await}
	case pods.State(pod) != kapacity.PodStateStandby:
		return Action{Verb: Rest, Patch: Label(kapacity.PodStateStandby)}
	default:
		return Action{Verb: Done}
	}
}

func grow(pod *corev1.Pod, now time.Time) Action {
	original, err := saved(pod)
	if err != nil {
		return Action{Verb: Replace, Why: err.Error()}
	}
	switch patch, why := original.resize(pod), refusal(pod, now); {
	case patch != nil:
		return Action{Verb: Grow, Patch: *patch}
	case original.inForce(pod):
		return Action{Verb: Note, Patch: forget(ResourcesAnnotation)}
	case why != "":
		return Action{Verb: Replace, Why: why}
	default:
		return Action{Verb: Await}
	}
}

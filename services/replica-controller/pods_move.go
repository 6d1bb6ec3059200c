package replicacontroller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/podstate"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// mostRounds is more actions than any goal takes. It ends a fight with a webhook that undoes them.
const mostRounds = 8

// A mover takes pods to their goals, within one turn.
type mover struct {
	turn
	seen podstate.Workload
	// moved holds the names of the pods that something was done to, by the reason of its event.
	moved map[string][]string
	// halted holds the outcome for each pod whose write failed, which is not tried again in this turn.
	halted map[string]podstate.Action
	errs   []error
}

func (t turn) newMover(seen podstate.Workload) *mover {
	return &mover{turn: t, seen: seen, moved: map[string][]string{}, halted: map[string]podstate.Action{}}
}

// next is the action or outcome that a goal has come to.
func (m *mover) next(goal podstate.Goal) podstate.Action {
	if outcome, ok := m.halted[goal.Pod.Name]; ok {
		return outcome
	}
	return m.seen.Next(goal, m.now)
}

// advance carries out actions of the allowed kinds until none is left, and keeps the goals' pods up to date.
func (m *mover) advance(ctx context.Context, goals []podstate.Goal, allowed func(podstate.Verb) bool) {
	for range mostRounds {
		var serve, cut []*podstate.Goal
		idle := true
		for i := range goals {
			goal := &goals[i]
			action := m.next(*goal)
			if !allowed(action.Verb) {
				continue
			}
			switch idle = false; action.Verb {
			case podstate.Serve:
				serve = append(serve, goal)
			case podstate.Cut:
				cut = append(cut, goal)
			default:
				m.carryOut(ctx, goal, action)
			}
		}
		if idle {
			return
		}
		m.serve(ctx, serve)
		m.cut(ctx, cut)
	}
}

func (m *mover) carryOut(ctx context.Context, goal *podstate.Goal, action podstate.Action) {
	err := m.patch(ctx, goal, action.Patch)
	switch {
	case action.Verb == podstate.Shrink && resizeRefused(err):
		m.halted[goal.Pod.Name] = podstate.Action{Verb: podstate.StayCutoff, Why: err.Error()}
	case action.Verb == podstate.Grow && resizeRefused(err):
		m.halted[goal.Pod.Name] = podstate.Action{Verb: podstate.Replace, Why: err.Error()}
	case action.Verb == podstate.Doom:
		m.record(goal, err, kapacity.ReasonSelectPodsToDelete, kapacity.ReasonFailedSelectPodsToDelete)
	case action.Verb == podstate.Rest:
		m.record(goal, err, kapacity.ReasonStandbyPods, kapacity.ReasonFailedSetPodState)
	case err != nil:
		m.halt(kapacity.ReasonFailedSetPodState, err, goal)
	}
}

// resizeRefused tells the API server's no, or its lack of the subresource, from a failure that may pass.
func resizeRefused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) && !podGone(err)
}

func podGone(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Name != "" &&
		!apierrors.IsUnexpectedServerError(err)
}

// patch makes writes to a goal's pod, up to the first that fails.
func (m *mover) patch(ctx context.Context, goal *podstate.Goal, patches ...workload.PodPatch) error {
	for _, patch := range patches {
		pod, err := m.workloads.PatchPod(ctx, goal.Pod, patch)
		if err != nil {
			return err
		}
		m.seen.Pods[slices.Index(m.seen.Pods, goal.Pod)], goal.Pod = pod, pod
	}
	return nil
}

func (m *mover) record(goal *podstate.Goal, err error, done, failed string) {
	if err != nil {
		m.halt(failed, err, goal)
	} else {
		m.moved[done] = append(m.moved[done], goal.Pod.Name)
	}
}

func (m *mover) halt(reason string, err error, goals ...*podstate.Goal) {
	m.fail(reason, err)
	for _, goal := range goals {
		m.halted[goal.Pod.Name] = podstate.Action{Verb: podstate.Await}
	}
}

// fail notes an error, if there is one, under the reason that a condition is to give for it.
func (m *mover) fail(reason string, err error) {
	switch {
	case err == nil:
	case passing(err):
		m.errs = append(m.errs, err)
	case podGone(err):
		m.errs = append(m.errs, state.ErrBehind)
	default:
		m.errs = append(m.errs, flaw.New(flaw.Reason(err, reason), "%v", err))
	}
}

// err returns the first error that a user should hear of, or else any.
func (m *mover) err() error {
	if len(m.errs) == 0 {
		return nil
	}
	return m.errs[max(0, slices.IndexFunc(m.errs, func(err error) bool { return !passing(err) }))]
}

// announce tells objects which pods were moved.
func (m *mover) announce(tell func(reason, message string)) {
	wording := map[string]string{
		kapacity.ReasonOnlinePods:         "Returned %s to traffic.",
		kapacity.ReasonCutoffPods:         "Cut off the traffic of %s.",
		kapacity.ReasonStandbyPods:        "Put %s on standby.",
		kapacity.ReasonSelectPodsToDelete: "Chose %s for removal.",
	}
	for _, reason := range slices.Sorted(maps.Keys(m.moved)) {
		tell(reason, fmt.Sprintf(wording[reason], listed(m.moved[reason])))
	}
	clear(m.moved)
}

// listed names a few pods, and counts the rest.
func listed(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func podsOf(goals []*podstate.Goal) (all []*corev1.Pod) {
	for _, goal := range goals {
		all = append(all, goal.Pod)
	}
	return all
}

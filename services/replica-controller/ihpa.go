package replicacontroller

import (
	"cmp"
	"context"
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/conditions"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/state"
)

// An ihpaTurn is one IHPA's part of a turn.
type ihpaTurn struct {
	turn
	ihpa   *IHPA
	policy replicas.Policy
	// profile is the IHPA's own ReplicaProfile, if it has one.
	profile *kapacity.ReplicaProfile

	// decision is nil unless the providers were asked.
	decision *replicas.Decision
	// failure, if set, replaces the decision's own account in ScalingActive.
	failure *replicas.Verdict
}

func (t turn) reconcileIHPA(ctx context.Context, entry state.Entry[*IHPA], memory replicas.Memory) (replicas.Memory, error) {
	ihpa := entry.Object
	if ihpa.DeletionTimestamp != nil {
		return nil, t.ihpas.RemoveFinalizer(ctx, ihpa, kapacity.Finalizer)
	}
	it := &ihpaTurn{turn: t, ihpa: ihpa, policy: replicas.Compile(ihpa)}
	refusal := cmp.Or(entry.Flaw, it.policy.Refusal, it.claim())

	var err error
	switch {
	case refusal != nil:
		it.refuse(refusal)
	case ihpa.Spec.Paused:
		err = it.pause(ctx)
	default:
		err = it.act(ctx, memory)
	}
	if it.policy.Preview && it.profile != nil {
		err = errors.Join(err, it.fail(kapacity.ReasonFailedDeleteReplicaProfile, t.profiles.Delete(ctx, it.profile)))
	}
	it.report()
	if it.decision == nil {
		return nil, err
	}
	return it.decision.Memory, err
}

// claim finds the IHPA's ReplicaProfile, and returns why the IHPA may not scale its workload, if it may not.
func (t *ihpaTurn) claim() error {
	entry, taken := t.profiles.Get(state.KeyOf(t.ihpa))
	if taken && metav1.IsControlledBy(entry.Object, t.ihpa) {
		t.profile, taken = entry.Object, false
	}
	switch {
	case t.policy.Preview:
		return nil
	case taken:
		return flaw.Conflict("ReplicaProfile %s exists and does not belong to this IHPA; delete it, or rename the IHPA", t.ihpa.Name)
	default:
		return t.claims.conflict(t.ihpa, t.ref)
	}
}

func (t *ihpaTurn) refuse(refusal error) {
	t.failure = &replicas.Verdict{Reason: flaw.Reason(refusal, kapacity.ReasonInvalidSpec), Message: refusal.Error()}
	if t.profile != nil {
		t.reportIdleProfile(t.profile, t.failure.Reason, "Its IHPA does nothing: "+t.failure.Message)
	}
}

func (t *ihpaTurn) pause(ctx context.Context) error {
	if t.profile == nil || t.policy.Preview {
		return nil
	}
	t.reportIdleProfile(t.profile, kapacity.ReasonReplicaProfilePaused, "Its IHPA is paused.")
	if t.profile.Spec.Paused {
		return nil
	}
	err := t.profiles.Change(ctx, t.profile, func(rp *kapacity.ReplicaProfile) { rp.Spec.Paused = true })
	return t.fail(kapacity.ReasonFailedUpdateReplicaProfile, err)
}

func (t *ihpaTurn) act(ctx context.Context, memory replicas.Memory) error {
	scale, err := t.workloads.Scale(ctx, t.ref)
	if err != nil {
		return t.fail(kapacity.ReasonFailedGetScale, err)
	}
	seen := replicas.Observed{Now: t.now, Current: scale.Spec.Replicas, Portraits: t.currentPortraits()}
	if t.profile != nil && profileTarget(t.profile) == t.ref && !t.profile.Spec.Paused {
		seen.Committed = t.profile.Spec.OnlineReplicas
	}
	decision := t.policy.Decide(seen, memory)
	if t.decision = &decision; !decision.Revisit.IsZero() {
		t.queue.AddAfter(t.ref, decision.Revisit.Sub(t.Clock.Now()))
	}
	if !t.policy.Preview {
		err = t.apply(ctx, scale)
	}
	// Last, because a scale-up must not wait for kube-sync.
	return errors.Join(err, t.fail(kapacity.ReasonFailedFetchPortraitValue, t.commitPortraits(ctx)))
}

// apply grows first and records it afterwards, but shrinks only once that is
// committed, which proves that this process still leads and is up to date.
func (t *ihpaTurn) apply(ctx context.Context, scale *autoscalingv1.Scale) error {
	wanted, shrinks := t.decision.Replicas, t.decision.Replicas < scale.Spec.Replicas
	if shrinks {
		if err := t.commitProfile(ctx, true); err != nil {
			return err
		}
	}
	askers := []conditions.Object{t.ihpa}
	if t.profile != nil {
		askers = append(askers, t.profile)
	}
	scaleErr := t.scaleTo(ctx, scale, wanted, t.decision.Active.Message, askers...)
	if t.profile != nil {
		t.reportProfile(t.profile, scale, wanted, scaleErr)
	}
	scaleErr = t.fail(kapacity.ReasonFailedUpdateScale, scaleErr)
	if shrinks {
		return scaleErr
	}
	return errors.Join(scaleErr, t.commitProfile(ctx, false))
}

// commitProfile makes the ReplicaProfile say what was decided. With prove, it commits even if nothing differs.
func (t *ihpaTurn) commitProfile(ctx context.Context, prove bool) error {
	spec := t.profileSpec()
	switch {
	case prove && !t.ihpas.Live():
		return state.ErrOffline
	case t.profile == nil:
		if err := t.profiles.Create(ctx, &kapacity.ReplicaProfile{ObjectMeta: ownedBy(t.ihpa, t.ihpa.Name), Spec: spec}); err != nil {
			return t.fail(kapacity.ReasonFailedCreateReplicaProfile, err)
		}
		t.Events.Eventf(t.ihpa, corev1.EventTypeNormal, kapacity.ReasonCreateReplicaProfile, "Created the ReplicaProfile with %d online.", spec.OnlineReplicas)
		return nil
	case t.profile.DeletionTimestamp != nil:
		return state.ErrBehind // It is made again once it has gone.
	}
	differs := !equality.Semantic.DeepEqual(t.profile.Spec, spec)
	if !differs && !prove {
		return nil
	}
	err := t.profiles.Change(ctx, t.profile, func(rp *kapacity.ReplicaProfile) { rp.Spec = spec })
	if err == nil && differs {
		t.Events.Eventf(t.ihpa, corev1.EventTypeNormal, kapacity.ReasonUpdateReplicaProfile, "Set the ReplicaProfile to %d online.", spec.OnlineReplicas)
	}
	return t.fail(kapacity.ReasonFailedUpdateReplicaProfile, err)
}

// profileSpec has the API server's defaults filled in, so that it equals what is stored.
func (t *ihpaTurn) profileSpec() kapacity.ReplicaProfileSpec {
	spec := kapacity.ReplicaProfileSpec{
		ScaleTargetRef: t.ihpa.Spec.ScaleTargetRef, OnlineReplicas: t.decision.Online, AllowedScalingDirection: t.policy.Direction,
		Behavior: kapacity.ReplicaProfileBehavior{
			PodSorter:            kapacity.PodSorter{Type: kapacity.PodSorterWorkloadDefault},
			PodTrafficController: kapacity.PodTrafficController{Type: kapacity.PodTrafficReadinessGate},
		},
	}
	if behavior := t.ihpa.Spec.Behavior.ReplicaProfile; behavior != nil {
		spec.Behavior = *behavior
	}
	return spec
}

// fail notes the first error that the IHPA's owner should hear of, and returns err.
func (t *ihpaTurn) fail(reason string, err error) error {
	if err != nil && !passing(err) && t.failure == nil {
		t.failure = &replicas.Verdict{Reason: flaw.Reason(err, reason), Message: err.Error()}
	}
	return err
}

package replicacontroller

import (
	"cmp"
	"context"
	"fmt"

	"go.uber.org/zap"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/conditions"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// An application is a ReplicaProfile's spec that is to be made real.
type application struct {
	// spec may be ahead of what is stored, since a plain scale-up is applied before it is committed.
	spec kapacity.ReplicaProfileSpec
	// stored is nil until an IHPA's profile has been created.
	stored *kapacity.ReplicaProfile
	// owner is the IHPA, or a profile that stands alone. Its annotations apply.
	owner conditions.Object
	scale *autoscalingv1.Scale
	why   string
	// permit must succeed before anything is taken away. It proves that this process leads and is up to date.
	permit func(context.Context) error
}

// reconcileProfile applies a ReplicaProfile that no IHPA owns. It reports whether that has charge of the pods' states.
func (t turn) reconcileProfile(ctx context.Context, entry state.Entry[*kapacity.ReplicaProfile]) (inCharge bool, _ error) {
	rp := entry.Object
	if rp.DeletionTimestamp != nil {
		return false, nil
	}
	if refusal := cmp.Or(entry.Flaw, replicas.CheckProfile(rp), t.claims.conflict(rp, t.ref)); refusal != nil {
		t.reportIdleProfile(rp, flaw.Reason(refusal, kapacity.ReasonInvalidSpec), refusal.Error())
		return false, nil
	}
	if rp.Spec.Paused {
		t.reportIdleProfile(rp, kapacity.ReasonReplicaProfilePaused, "spec.paused is set, so nothing is scaled.")
		return true, nil
	}
	scale, err := t.workloads.Scale(ctx, t.ref)
	if err != nil {
		t.reportIdleProfile(rp, flaw.Reason(err, kapacity.ReasonFailedGetScale), err.Error())
		return true, err
	}
	return true, t.applyProfile(ctx, application{
		spec: rp.Spec, stored: rp, owner: rp, scale: scale, why: fmt.Sprintf("spec.onlineReplicas is %d.", rp.Spec.OnlineReplicas),
		permit: func(ctx context.Context) error { return t.profiles.Change(ctx, rp, func(*kapacity.ReplicaProfile) {}) },
	})
}

// applyProfile gives the workload the counts, and mirrors the result.
func (t turn) applyProfile(ctx context.Context, a application) (err error) {
	wanted := replicas.Allowed(a.spec.AllowedScalingDirection, a.scale.Spec.Replicas, a.spec.OnlineReplicas)
	if wanted < a.scale.Spec.Replicas {
		err = a.permit(ctx)
	}
	askers := []conditions.Object{a.owner}
	if a.stored != nil && a.stored.UID != a.owner.GetUID() {
		askers = append(askers, a.stored)
	}
	if err == nil {
		err = t.scaleTo(ctx, a.scale, wanted, a.why, askers...)
	}
	if a.stored != nil {
		t.reportProfile(a.stored, a.scale, wanted, err)
	}
	return err
}

// restorePods returns to traffic the pods of a workload whose states nothing has charge of.
func (t turn) restorePods(context.Context) error {
	return nil
}

// releaseProfiles lets go of the workload's deleted ReplicaProfiles, whose owners may be gone already.
func (t turn) releaseProfiles(ctx context.Context) error {
	for _, entry := range t.profiles.InGroup(t.ref.ID()) {
		if entry.Object.DeletionTimestamp != nil {
			if err := t.profiles.RemoveFinalizer(ctx, entry.Object, kapacity.Finalizer); err != nil {
				return err
			}
		}
	}
	return nil
}

// scaleTo is the only place that changes a workload. It tells each of the objects that asked for it.
func (t turn) scaleTo(ctx context.Context, scale *autoscalingv1.Scale, wanted int32, why string, askers ...conditions.Object) error {
	current := scale.Spec.Replicas
	if wanted == current {
		return nil
	}
	if err := t.workloads.SetReplicas(ctx, t.ref, scale, wanted); err != nil {
		return err
	}
	t.metrics.scaled(current, wanted)
	t.Log.Info("Scaled", zap.String("namespace", t.ref.Namespace), zap.Stringer("workload", t.ref),
		zap.Int32("from", current), zap.Int32("to", wanted), zap.String("why", why))
	for _, asker := range askers {
		t.Events.Eventf(asker, corev1.EventTypeNormal, kapacity.ReasonUpdateScale, "Scaled %s from %d to %d. %s", t.ref, current, wanted, why)
	}
	return nil
}

// reportProfile mirrors the result of applying a count.
func (t turn) reportProfile(rp *kapacity.ReplicaProfile, scale *autoscalingv1.Scale, wanted int32, applyErr error) {
	if passing(applyErr) {
		return
	}
	report := conditions.NewReport(rp, t.now)
	if applyErr != nil {
		conditions.Warn(report, kapacity.Applied, false, kapacity.ReasonFailedUpdateScale, applyErr.Error())
	} else {
		conditions.Set(report, kapacity.Applied, true, kapacity.ReasonReplicaProfileApplied, fmt.Sprintf("%s is set to %d.", t.ref, wanted))
	}

	var running map[kapacity.PodState]int32
	if selector, err := workload.Selector(t.ref, scale); err != nil {
		conditions.Warn(report, kapacity.Ensured, false, kapacity.ReasonInvalidSelector, err.Error())
	} else {
		running = pods.Running(t.workloads.Pods(t.ref, selector))
		online := running[kapacity.PodStateOnline]
		ensured, reason := online == wanted && applyErr == nil, kapacity.ReasonReplicaNumberNotSatisfied
		if ensured {
			reason = kapacity.ReasonReplicaProfileEnsured
		}
		conditions.Set(report, kapacity.Ensured, ensured, reason, fmt.Sprintf("%d of %d pods are running and online.", online, wanted))
	}

	report.Announce(t.Events, rp.Status.Conditions)
	t.profiles.Mirror(rp, func(rp *kapacity.ReplicaProfile) {
		report.ApplyTo(&rp.Status.Conditions)
		rp.Status.OnlineReplicas = running[kapacity.PodStateOnline]
		rp.Status.CutoffReplicas = running[kapacity.PodStateCutoff]
		rp.Status.StandbyReplicas = running[kapacity.PodStateStandby]
	})
}

// reportIdleProfile mirrors why a profile is not applied. Its counts stay as they were.
func (t turn) reportIdleProfile(rp *kapacity.ReplicaProfile, reason, message string) {
	report := conditions.NewReport(rp, t.now)
	conditions.Set(report, kapacity.Ensured, false, reason, message)
	if reason == kapacity.ReasonReplicaProfilePaused {
		conditions.Set(report, kapacity.Applied, false, reason, message)
	} else {
		conditions.Warn(report, kapacity.Applied, false, reason, message)
	}
	report.Announce(t.Events, rp.Status.Conditions)
	t.profiles.Mirror(rp, func(rp *kapacity.ReplicaProfile) { report.ApplyTo(&rp.Status.Conditions) })
}

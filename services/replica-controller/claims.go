package replicacontroller

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/conditions"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// claims are the objects that name one workload.
type claims struct {
	ihpas []state.Entry[*IHPA]
	// profiles are those that no IHPA owns.
	profiles []state.Entry[*kapacity.ReplicaProfile]
	hpas     []string
	// holder is the oldest of those that would write the count, or nil.
	holder conditions.Object
}

func (c *controller) claimsOn(ref workload.Ref) claims {
	found := claims{ihpas: c.ihpas.InGroup(ref.ID())}
	for _, entry := range found.ihpas {
		if entry.Object.Spec.ScaleMode != kapacity.ScaleModePreview {
			found.consider(entry.Object)
		}
	}
	for _, entry := range c.profiles.InGroup(ref.ID()) {
		if owningIHPA(entry.Object).UID == "" {
			found.profiles = append(found.profiles, entry)
			found.consider(entry.Object)
		}
	}
	hpas, _ := c.hpas.GetIndexer().ByIndex(targetIndex, ref.ID()) // It fails only for an unknown index.
	for _, hpa := range hpas {
		found.hpas = append(found.hpas, hpa.(metav1.Object).GetName())
	}
	return found
}

func (c *claims) consider(object conditions.Object) {
	if object.GetDeletionTimestamp() == nil && (c.holder == nil || older(object, c.holder)) {
		c.holder = object
	}
}

func older(a, b metav1.Object) bool {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(a.GetName(), b.GetName()), cmp.Compare(a.GetUID(), b.GetUID())) < 0
}

// conflict returns why an object may not write the workload's count, if it may not.
func (c claims) conflict(object metav1.Object, ref workload.Ref) error {
	if len(c.hpas) > 0 {
		return flaw.Conflict("HorizontalPodAutoscaler %s also scales %s; delete it, make it the scaleTargetRef to raise only its floor, or compare with it in Preview", slices.Min(c.hpas), ref)
	}
	if c.holder.GetUID() != object.GetUID() {
		return flaw.Conflict("%s %s is older and already scales %s; delete one of the two, or change spec.scaleTargetRef",
			c.holder.GetObjectKind().GroupVersionKind().Kind, c.holder.GetName(), ref)
	}
	return nil
}

func targetOf(ihpa *IHPA) workload.Ref {
	return workload.RefOf(ihpa.Namespace, ihpa.Spec.ScaleTargetRef)
}

func profileTarget(rp *kapacity.ReplicaProfile) workload.Ref {
	return workload.RefOf(rp.Namespace, rp.Spec.ScaleTargetRef)
}

func hpaTarget(hpa *autoscalingv2.HorizontalPodAutoscaler) workload.Ref {
	return workload.RefOf(hpa.Namespace, hpa.Spec.ScaleTargetRef)
}

// owningIHPA returns the zero reference for an object that no IHPA controls.
func owningIHPA(object metav1.Object) metav1.OwnerReference {
	if owner := metav1.GetControllerOf(object); owner != nil && owner.Kind == kapacity.KindIHPA {
		return *owner
	}
	return metav1.OwnerReference{}
}

// ownedBy returns the metadata of an object that is deleted along with an IHPA.
func ownedBy(ihpa *IHPA, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: ihpa.Namespace, Name: name,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(ihpa, kapacity.GroupVersion.WithKind(kapacity.KindIHPA))},
	}
}

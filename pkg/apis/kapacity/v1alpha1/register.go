// Package v1alpha1 holds the kinds of autoscaling.kapacitystack.io/v1alpha1.
// They have Kapacity's fields and no others, so its manifests apply unchanged.
//
// The schema refuses only what could never work. Whatever Kapacity accepts and
// Bellows cannot obey is stored and gets a condition, so that one bad provider
// does not make a whole manifest impossible to apply.
// Each int32 states its maximum, because older API servers do not check the format.
//
// +kubebuilder:object:generate=true
// +groupName=autoscaling.kapacitystack.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "autoscaling.kapacitystack.io", Version: "v1alpha1"}

// The names of this package's kinds.
const (
	KindIHPA               = "IntelligentHorizontalPodAutoscaler"
	KindHorizontalPortrait = "HorizontalPortrait"
	KindReplicaProfile     = "ReplicaProfile"
)

// Finalizer is found on objects that Kapacity has managed.
const Finalizer = "kapacitystack.io/finalizer"

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&IntelligentHorizontalPodAutoscaler{}, &IntelligentHorizontalPodAutoscalerList{},
		&HorizontalPortrait{}, &HorizontalPortraitList{},
		&ReplicaProfile{}, &ReplicaProfileList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReplicaProfile holds a workload at a number of pods in each state.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=rp,categories=bellows
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.scaleTargetRef.kind`,priority=1
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name=Wanted,type=integer,JSONPath=`.spec.onlineReplicas`
// +kubebuilder:printcolumn:name=Online,type=integer,JSONPath=`.status.onlineReplicas`
// +kubebuilder:printcolumn:name=Cutoff,type=integer,JSONPath=`.status.cutoffReplicas`
// +kubebuilder:printcolumn:name=Standby,type=integer,JSONPath=`.status.standbyReplicas`
// +kubebuilder:printcolumn:name=Direction,type=string,JSONPath=`.spec.allowedScalingDirection`
// +kubebuilder:printcolumn:name=Ensured,type=string,JSONPath=`.status.conditions[?(@.type=="Ensured")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Why,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].message`
type ReplicaProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ReplicaProfileSpec   `json:"spec"`
	Status ReplicaProfileStatus `json:"status,omitempty,omitzero"`
}

// ReplicaProfileList is a list of ReplicaProfiles.
//
// +kubebuilder:object:root=true
type ReplicaProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ReplicaProfile `json:"items"`
}

// ReplicaProfileSpec gives the wanted number of pods in each state.
type ReplicaProfileSpec struct {
	// ScaleTargetRef is a workload in the same namespace that has the scale subresource.
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	// OnlineReplicas run and take traffic.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	OnlineReplicas int32 `json:"onlineReplicas,omitempty"`
	// CutoffReplicas run and take no traffic.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	CutoffReplicas int32 `json:"cutoffReplicas,omitempty"`
	// StandbyReplicas take no traffic and have given up their resources.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	StandbyReplicas int32 `json:"standbyReplicas,omitempty"`
	// Paused stops all action, and the counts in the status are not refreshed.
	Paused bool `json:"paused,omitempty"`
	// AllowedScalingDirection limits changes of the online count.
	// +kubebuilder:default=Both
	AllowedScalingDirection ScalingDirection `json:"allowedScalingDirection,omitempty"`
	// Behavior says how pods are chosen and how their traffic is switched.
	// +kubebuilder:default={}
	Behavior ReplicaProfileBehavior `json:"behavior,omitempty,omitzero"`
}

// ScalingDirection says which way the online count may move.
// +kubebuilder:validation:Enum=Both;Neither;Up;Down
type ScalingDirection string

// The directions.
const (
	DirectionBoth    ScalingDirection = "Both"
	DirectionNeither ScalingDirection = "Neither"
	DirectionUp      ScalingDirection = "Up"
	DirectionDown    ScalingDirection = "Down"
)

// ReplicaProfileBehavior says how pods are chosen and how their traffic is switched.
type ReplicaProfileBehavior struct {
	// PodSorter orders the pods, first to go first.
	// +kubebuilder:default={}
	PodSorter PodSorter `json:"podSorter,omitempty,omitzero"`
	// PodTrafficController switches a pod's traffic on and off.
	// +kubebuilder:default={}
	PodTrafficController PodTrafficController `json:"podTrafficController,omitempty,omitzero"`
}

// PodSorter orders the pods, first to go first.
type PodSorter struct {
	// Type is WorkloadDefault for the order of the workload's own controller, or External.
	// +kubebuilder:default=WorkloadDefault
	Type PodSorterType `json:"type,omitempty"`
	// External asks a plug-in.
	External *ExternalPodSorter `json:"external,omitempty"`
}

// PodSorterType names a kind of sorter.
// +kubebuilder:validation:Enum=WorkloadDefault;External
type PodSorterType string

// The sorter types.
const (
	PodSorterWorkloadDefault PodSorterType = "WorkloadDefault"
	PodSorterExternal        PodSorterType = "External"
)

// ExternalPodSorter names a plug-in that orders pods.
type ExternalPodSorter struct {
	Plugin `json:",inline"`
}

// PodTrafficController switches a pod's traffic on and off.
type PodTrafficController struct {
	// Type is ReadinessGate or External.
	// +kubebuilder:default=ReadinessGate
	Type PodTrafficControllerType `json:"type,omitempty"`
	// External asks a plug-in.
	External *ExternalPodTrafficController `json:"external,omitempty"`
}

// PodTrafficControllerType names a kind of traffic controller.
// +kubebuilder:validation:Enum=ReadinessGate;External
type PodTrafficControllerType string

// The traffic controller types.
const (
	PodTrafficReadinessGate PodTrafficControllerType = "ReadinessGate"
	PodTrafficExternal      PodTrafficControllerType = "External"
)

// ExternalPodTrafficController names a plug-in that switches traffic.
type ExternalPodTrafficController struct {
	Plugin `json:",inline"`
}

// ReplicaProfileStatus counts the running pods in each state.
type ReplicaProfileStatus struct {
	// OnlineReplicas run and take traffic.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	OnlineReplicas int32 `json:"onlineReplicas,omitempty"`
	// CutoffReplicas run and take no traffic.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	CutoffReplicas int32 `json:"cutoffReplicas,omitempty"`
	// StandbyReplicas take no traffic and have given up their resources.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	StandbyReplicas int32 `json:"standbyReplicas,omitempty"`
	// Conditions say whether the counts have been written and reached.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PodStateLabel marks a pod as Cutoff or Standby. Any other value, or none, means Online.
const PodStateLabel = "kapacitystack.io/pod-state"

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// BrakeName is the name of the one Brake, which is in the namespace of the services' Leases.
	BrakeName = "fleet"
	// LongestBrakeReason is the most characters that spec.reason holds.
	LongestBrakeReason = 256
)

// The reasons of the brake's events.
const (
	// ReasonBrakeOn and ReasonBrakeOff are told of the Brake.
	ReasonBrakeOn  = "BrakeOn"
	ReasonBrakeOff = "BrakeOff"
	// ReasonBraked is told of an IHPA when the brake begins to hold it.
	ReasonBraked = "Braked"
)

// Brake slows the scale-in of all IHPAs. Its status is no subresource, so that
// a trip is stored by one commit, and a release is a compare-and-swap against it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=bellows
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'fleet'",message="the one Brake is named fleet"
// +kubebuilder:printcolumn:name=Engaged,type=boolean,JSONPath=`.spec.engaged`
// +kubebuilder:printcolumn:name=Tripped,type=date,JSONPath=`.status.trip.time`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.spec.reason`
type Brake struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BrakeSpec   `json:"spec,omitempty"`
	Status BrakeStatus `json:"status,omitempty"`
}

// BrakeList is a list of Brakes.
//
// +kubebuilder:object:root=true
type BrakeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Brake `json:"items"`
}

// BrakeSpec is what people have ordered.
type BrakeSpec struct {
	// Engaged keeps the brake on until it is unset.
	Engaged bool `json:"engaged,omitempty"`
	// Reason says why the last order was given. Each IHPA that an engaged brake holds shows it.
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`
	// ReleasedTrip ends the trip that has this status.trip.time, and no later one.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`T[0-9:]{8}\.[0-9]{6}Z$`
	ReleasedTrip *metav1.MicroTime `json:"releasedTrip,omitempty"`
}

// BrakeStatus is what the brake has done by itself.
type BrakeStatus struct {
	// Trip is set while the brake is on by itself.
	Trip *BrakeTrip `json:"trip,omitempty"`
	// LastRelease is the end of the last trip.
	LastRelease *BrakeRelease `json:"lastRelease,omitempty"`
}

// A BrakeTrip is a time in which the brake is on by itself.
type BrakeTrip struct {
	// Time is when it began.
	Time metav1.MicroTime `json:"time"`
	// Deadline is when it ends at the latest.
	Deadline metav1.MicroTime `json:"deadline"`
	// Namespace is set when the drops are in one namespace, which is then the only one braked.
	Namespace string `json:"namespace,omitempty"`
	// Dropping is how many workloads wanted a deep, unexpected scale-in.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Dropping int32 `json:"dropping"`
	// Watched is how many workloads could have.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Watched int32 `json:"watched"`
}

// A BrakeRelease is the end of a trip.
type BrakeRelease struct {
	// Time is when the trip ended. Drops that began earlier do not trip the brake again.
	Time metav1.MicroTime `json:"time"`
	// Cause is what ended it.
	Cause ReleaseCause `json:"cause"`
	// RestUntil is when the brake may trip again.
	RestUntil metav1.MicroTime `json:"restUntil"`
}

// A ReleaseCause says what ended a trip.
// +kubebuilder:validation:Enum=Calm;Deadline;Manual
type ReleaseCause string

// The causes of a release.
const (
	ReleaseCalm     ReleaseCause = "Calm"
	ReleaseDeadline ReleaseCause = "Deadline"
	ReleaseManual   ReleaseCause = "Manual"
)

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IntelligentHorizontalPodAutoscalerBehavior limits and paces changes of the count.
type IntelligentHorizontalPodAutoscalerBehavior struct {
	// ScaleUp applies when the count rises.
	ScaleUp ScalingBehavior `json:"scaleUp,omitempty,omitzero"`
	// ScaleDown applies when the count falls.
	ScaleDown ScalingBehavior `json:"scaleDown,omitempty,omitzero"`
	// ReplicaProfile is handed to the IHPA's ReplicaProfile.
	ReplicaProfile *ReplicaProfileBehavior `json:"replicaProfile,omitempty"`
}

// ScalingBehavior governs one direction.
type ScalingBehavior struct {
	// Disabled forbids this direction.
	Disabled bool `json:"disabled,omitempty"`
	// GrayStrategy makes the change in steps. Without it there is one jump.
	GrayStrategy *GrayStrategy `json:"grayStrategy,omitempty"`
}

// GrayStrategy divides a change into steps.
type GrayStrategy struct {
	// GrayState is where each step puts its pods: Online going up, any other going down.
	GrayState PodState `json:"grayState"`
	// ChangeIntervalSeconds is the wait between steps.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	ChangeIntervalSeconds int32 `json:"changeIntervalSeconds"`
	// ChangePercent is each step's share of the whole change.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	ChangePercent int32 `json:"changePercent"`
	// ObservationSeconds is the wait after the last step.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	ObservationSeconds int32 `json:"observationSeconds,omitempty"`
}

// PodState says whether a pod takes traffic and holds resources.
// +kubebuilder:validation:Enum=Online;Cutoff;Standby;Deleted
type PodState string

// The pod states, from serving to gone.
const (
	PodStateOnline  PodState = "Online"
	PodStateCutoff  PodState = "Cutoff"
	PodStateStandby PodState = "Standby"
	PodStateDeleted PodState = "Deleted"
)

// GrayStatus is the progress of a change that is made in steps.
type GrayStatus struct {
	// GrayPercent is the share of the change that has been made.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	GrayPercent int32 `json:"grayPercent"`
	// LastUpdateTime is when the last step was taken.
	LastUpdateTime metav1.Time `json:"lastUpdateTime"`
}

// StabilityChecker looks for trouble while a change is under way.
type StabilityChecker struct {
	// Type selects which of metrics and external is read.
	Type StabilityCheckerType `json:"type"`
	// StabilizationAction is the response to an anomaly.
	StabilizationAction StabilizationActionType `json:"stabilizationAction"`
	// CoolDownSeconds is the quiet time needed before the change resumes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	CoolDownSeconds int32 `json:"coolDownSeconds,omitempty"`
	// Metrics compares metrics with their targets.
	Metrics *MetricsStabilityChecker `json:"metrics,omitempty"`
	// External asks a plug-in.
	External *ExternalStabilityChecker `json:"external,omitempty"`
}

// StabilityCheckerType names a kind of checker.
// +kubebuilder:validation:Enum=Metrics;External
type StabilityCheckerType string

// The checker types.
const (
	StabilityCheckerMetrics  StabilityCheckerType = "Metrics"
	StabilityCheckerExternal StabilityCheckerType = "External"
)

// StabilizationActionType is a response to an anomaly.
// +kubebuilder:validation:Enum=Pause;Rollback
type StabilizationActionType string

// The responses to an anomaly.
const (
	StabilizationPause    StabilizationActionType = "Pause"
	StabilizationRollback StabilizationActionType = "Rollback"
)

// MetricsStabilityChecker finds an anomaly when any metric's comparison holds.
type MetricsStabilityChecker struct {
	// Metrics are the comparisons.
	// +kubebuilder:validation:MinItems=1
	Metrics []MetricSpec `json:"metrics"`
}

// ExternalStabilityChecker names a plug-in that looks for anomalies.
type ExternalStabilityChecker struct {
	Plugin `json:",inline"`
}

// Plugin refers to a service that the administrator has registered.
type Plugin struct {
	// Name is the name under which it is registered, never an address.
	Name string `json:"name"`
	// Config is passed to it with each call.
	Config map[string]string `json:"config,omitempty"`
}

package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IntelligentHorizontalPodAutoscaler (IHPA) picks a workload's replica count
// from several providers and applies it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ihpa,categories=bellows
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.scaleTargetRef.kind`,priority=1
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.scaleMode`
// +kubebuilder:printcolumn:name=Min,type=integer,JSONPath=`.spec.minReplicas`
// +kubebuilder:printcolumn:name=Max,type=integer,JSONPath=`.spec.maxReplicas`
// +kubebuilder:printcolumn:name=Provider,type=string,JSONPath=`.status.currentPortraitValue.provider`
// +kubebuilder:printcolumn:name=Asks,type=integer,JSONPath=`.status.currentPortraitValue.replicas`
// +kubebuilder:printcolumn:name=Active,type=string,JSONPath=`.status.conditions[?(@.type=="ScalingActive")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Why,type=string,JSONPath=`.status.conditions[?(@.type=="ScalingActive")].message`
type IntelligentHorizontalPodAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   IntelligentHorizontalPodAutoscalerSpec   `json:"spec"`
	Status IntelligentHorizontalPodAutoscalerStatus `json:"status,omitempty,omitzero"`
}

// IntelligentHorizontalPodAutoscalerList is a list of IHPAs.
//
// +kubebuilder:object:root=true
type IntelligentHorizontalPodAutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []IntelligentHorizontalPodAutoscaler `json:"items"`
}

// IntelligentHorizontalPodAutoscalerSpec says what to scale, within which bounds and from which sources.
type IntelligentHorizontalPodAutoscalerSpec struct {
	// ScaleTargetRef is a workload in the same namespace that has the scale subresource.
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	// MinReplicas is the lower bound, whatever the providers ask for.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MinReplicas int32 `json:"minReplicas"`
	// MaxReplicas is the upper bound. It beats minReplicas where the two disagree.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MaxReplicas int32 `json:"maxReplicas"`
	// Paused freezes scaling. Portraits are still computed.
	Paused bool `json:"paused,omitempty"`
	// ScaleMode is Auto to act, or Preview to compute and change nothing.
	// +kubebuilder:default=Auto
	ScaleMode ScaleMode `json:"scaleMode,omitempty"`
	// PortraitProviders each offer a count. The highest priority wins, then
	// the most replicas, then the first in the list.
	// +kubebuilder:validation:MaxItems=32
	PortraitProviders []HorizontalPortraitProvider `json:"portraitProviders"`
	// Behavior limits and paces changes.
	Behavior IntelligentHorizontalPodAutoscalerBehavior `json:"behavior,omitempty,omitzero"`
	// StabilityCheckers watch a change, and pause it or roll it back.
	StabilityCheckers []StabilityChecker `json:"stabilityCheckers,omitempty"`
}

// ScaleMode says whether an IHPA acts.
// +kubebuilder:validation:Enum=Auto;Preview
type ScaleMode string

// The scale modes.
const (
	ScaleModeAuto    ScaleMode = "Auto"
	ScaleModePreview ScaleMode = "Preview"
)

// HorizontalPortraitProvider is one source of replica counts.
type HorizontalPortraitProvider struct {
	// Type selects which of static, cron and dynamic is read.
	Type HorizontalPortraitProviderType `json:"type"`
	// Priority ranks the providers that have a value. Larger wins.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	Priority int32 `json:"priority"`
	// Static is a constant count.
	Static *StaticHorizontalPortraitProvider `json:"static,omitempty"`
	// Cron is a count for each of some time windows.
	Cron *CronHorizontalPortraitProvider `json:"cron,omitempty"`
	// Dynamic is a count computed from metrics.
	Dynamic *DynamicHorizontalPortraitProvider `json:"dynamic,omitempty"`
}

// HorizontalPortraitProviderType names a kind of provider.
// +kubebuilder:validation:Enum=Static;Cron;Dynamic
type HorizontalPortraitProviderType string

// The provider types.
const (
	ProviderStatic  HorizontalPortraitProviderType = "Static"
	ProviderCron    HorizontalPortraitProviderType = "Cron"
	ProviderDynamic HorizontalPortraitProviderType = "Dynamic"
)

// StaticHorizontalPortraitProvider always offers the same count.
type StaticHorizontalPortraitProvider struct {
	// Replicas is the count.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas int32 `json:"replicas"`
}

// CronHorizontalPortraitProvider offers a count while one of its windows is open.
type CronHorizontalPortraitProvider struct {
	// Crons are the rules. Where windows overlap, the most replicas win.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	Crons []ReplicaCron `json:"crons"`
}

// ReplicaCron asks for a count from each start until the next end.
type ReplicaCron struct {
	// Name tells the rules apart in messages.
	Name string `json:"name"`
	// Description is free text.
	Description string `json:"description,omitempty"`
	// TimeZone is the IANA zone in which start and end are read.
	// +kubebuilder:default=UTC
	TimeZone string `json:"timeZone,omitempty"`
	// Start opens the window.
	Start CronExpression `json:"start"`
	// End closes the window.
	End CronExpression `json:"end"`
	// Replicas is the online count inside the window.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas int32 `json:"replicas"`
}

// CronExpression is minute, hour, day of month, month and day of week, or a descriptor such as @daily.
// +kubebuilder:validation:MaxLength=250
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^\s*(\S*=\S+ +)?(@\S+|(\S+\s+){4}\S+)\s*$')`,message="must be a cron expression of five fields, such as '0 8 * * 1-5'"
type CronExpression string

// DynamicHorizontalPortraitProvider offers the value of a HorizontalPortrait
// that the IHPA owns. Each portraitType may appear once in an IHPA.
type DynamicHorizontalPortraitProvider struct {
	PortraitSpec `json:",inline"`
}

// IntelligentHorizontalPodAutoscalerStatus reports the value in force.
type IntelligentHorizontalPodAutoscalerStatus struct {
	// PreviousPortraitValue is the value that the current one replaced.
	PreviousPortraitValue *HorizontalPortraitValue `json:"previousPortraitValue,omitempty"`
	// CurrentPortraitValue is the winning provider's value, before minReplicas and maxReplicas.
	CurrentPortraitValue *HorizontalPortraitValue `json:"currentPortraitValue,omitempty"`
	// Gray is the progress of a change that is made in steps.
	Gray *GrayStatus `json:"gray,omitempty"`
	// Conditions say what the IHPA does and why.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HorizontalPortraitValue is a count that a provider offers.
type HorizontalPortraitValue struct {
	// Provider is Static, Cron, or Dynamic- and the portrait type.
	Provider string `json:"provider"`
	// Replicas is the count.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas int32 `json:"replicas"`
	// ExpireTime is when the value ends, if it does.
	ExpireTime *metav1.Time `json:"expireTime,omitempty"`
}

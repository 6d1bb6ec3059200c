package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HorizontalPortrait turns a workload's metrics into replica counts. It changes nothing by itself.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hp,categories=bellows
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.scaleTargetRef.kind`,priority=1
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.spec.scaleTargetRef.name`
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.portraitType`
// +kubebuilder:printcolumn:name=Algorithm,type=string,JSONPath=`.spec.algorithm.type`
// +kubebuilder:printcolumn:name=Generated,type=string,JSONPath=`.status.conditions[?(@.type=="PortraitGenerated")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Why,type=string,JSONPath=`.status.conditions[?(@.type=="PortraitGenerated")].message`
type HorizontalPortrait struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   HorizontalPortraitSpec   `json:"spec"`
	Status HorizontalPortraitStatus `json:"status,omitempty,omitzero"`
}

// HorizontalPortraitList is a list of HorizontalPortraits.
//
// +kubebuilder:object:root=true
type HorizontalPortraitList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HorizontalPortrait `json:"items"`
}

// HorizontalPortraitSpec names a workload and how to portray it.
type HorizontalPortraitSpec struct {
	// ScaleTargetRef is a workload in the same namespace that has the scale subresource.
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`

	PortraitSpec `json:",inline"`
}

// PortraitSpec gives the metrics and the algorithm that turns them into counts.
type PortraitSpec struct {
	// PortraitType is Reactive (the latest metrics), Predictive (a forecast) or Burst.
	PortraitType PortraitType `json:"portraitType"`
	// ExternalGeneratorName names an outside controller that writes the status. Bellows then leaves it alone.
	ExternalGeneratorName string `json:"externalGeneratorName,omitempty"`
	// Metrics are the inputs. The one that needs most pods wins.
	// +kubebuilder:validation:MaxItems=32
	Metrics []MetricSpec `json:"metrics,omitempty"`
	// Algorithm turns the metrics into counts.
	Algorithm PortraitAlgorithm `json:"algorithm"`
}

// PortraitType names a kind of portrait. Outside generators may add their own.
type PortraitType string

// The portrait types that Kapacity declares.
const (
	PortraitReactive   PortraitType = "Reactive"
	PortraitPredictive PortraitType = "Predictive"
	PortraitBurst      PortraitType = "Burst"
)

// MetricSpec is an HPA metric with a name and a comparison.
type MetricSpec struct {
	autoscalingv2.MetricSpec `json:",inline"`

	// Name tells the metrics of a list apart.
	Name string `json:"name,omitempty"`
	// Operator compares the actual value, on the left, with the target. Only stability checkers read it.
	Operator Operator `json:"operator,omitempty"`
}

// Operator is a comparison.
// +kubebuilder:validation:Enum="==";">";"<";">=";"<="
type Operator string

// HorizontalPortraitStatus holds the counts.
type HorizontalPortraitStatus struct {
	// PortraitData is the last result. Read the conditions to learn whether it is current.
	PortraitData *HorizontalPortraitData `json:"portraitData,omitempty"`
	// Conditions say whether the portrait could be computed.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HorizontalPortraitData is a replica count over time.
type HorizontalPortraitData struct {
	// Type selects which of static, cron and timeSeries is read.
	Type HorizontalPortraitDataType `json:"type"`
	// Static is a constant count.
	Static *StaticHorizontalPortraitData `json:"static,omitempty"`
	// Cron is a count for each of some time windows.
	Cron *CronHorizontalPortraitData `json:"cron,omitempty"`
	// TimeSeries is a count from each of some instants on.
	TimeSeries *TimeSeriesHorizontalPortraitData `json:"timeSeries,omitempty"`
	// ExpireTime is the instant from which the data is void.
	ExpireTime *metav1.Time `json:"expireTime,omitempty"`
}

// HorizontalPortraitDataType names a form of portrait data.
// +kubebuilder:validation:Enum=Static;Cron;TimeSeries
type HorizontalPortraitDataType string

// The forms of portrait data.
const (
	DataStatic     HorizontalPortraitDataType = "Static"
	DataCron       HorizontalPortraitDataType = "Cron"
	DataTimeSeries HorizontalPortraitDataType = "TimeSeries"
)

// StaticHorizontalPortraitData is a constant count.
type StaticHorizontalPortraitData struct {
	// Replicas is the count.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas int32 `json:"replicas"`
}

// CronHorizontalPortraitData is a count for each of some time windows.
type CronHorizontalPortraitData struct {
	// Crons are the rules. Where windows overlap, the most replicas win.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	Crons []ReplicaCron `json:"crons"`
}

// TimeSeriesHorizontalPortraitData is a count that changes at given instants.
type TimeSeriesHorizontalPortraitData struct {
	// TimeSeries is in ascending order of time. Each point lasts until the next.
	// +kubebuilder:validation:MinItems=1
	TimeSeries []ReplicaTimeSeriesPoint `json:"timeSeries"`
}

// ReplicaTimeSeriesPoint is a count from an instant on.
type ReplicaTimeSeriesPoint struct {
	// Timestamp is in Unix seconds.
	// +kubebuilder:validation:Minimum=0
	Timestamp int64 `json:"timestamp"`
	// Replicas is the count.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Replicas int32 `json:"replicas"`
}

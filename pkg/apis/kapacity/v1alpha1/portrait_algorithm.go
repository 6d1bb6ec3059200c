package v1alpha1

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// PortraitAlgorithm selects and tunes the way from metrics to counts.
type PortraitAlgorithm struct {
	// Type is KubeHPA, Forecast or ExternalJob.
	Type PortraitAlgorithmType `json:"type"`
	// KubeHPA tunes the KubeHPA algorithm.
	KubeHPA *KubeHPAPortraitAlgorithm `json:"kubeHPA,omitempty"`
	// ExternalJob describes a job that computes the portrait.
	ExternalJob *ExternalJobPortraitAlgorithm `json:"externalJob,omitempty"`
	// Config tunes any other algorithm. Forecast reads risk and startup.
	// +kubebuilder:pruning:PreserveUnknownFields
	Config *runtime.RawExtension `json:"config,omitempty"`
}

// PortraitAlgorithmType names an algorithm. Outside generators may add their own.
type PortraitAlgorithmType string

// The algorithms.
const (
	AlgorithmKubeHPA     PortraitAlgorithmType = "KubeHPA"
	AlgorithmForecast    PortraitAlgorithmType = "Forecast"
	AlgorithmExternalJob PortraitAlgorithmType = "ExternalJob"
)

// KubeHPAPortraitAlgorithm tunes the arithmetic of the Kubernetes HPA.
type KubeHPAPortraitAlgorithm struct {
	// SyncPeriod is the time between two computations. Zero means the default.
	// +kubebuilder:default="15s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 15s"
	SyncPeriod *metav1.Duration `json:"syncPeriod,omitempty"`
	// Tolerance is how far use may be from its target, as a share of it, before the count changes.
	// +kubebuilder:default="0.1"
	Tolerance string `json:"tolerance,omitempty"`
	// CPUInitializationPeriod is how long after a pod's start its CPU samples may still show the start-up.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 5m"
	CPUInitializationPeriod *metav1.Duration `json:"cpuInitializationPeriod,omitempty"`
	// InitialReadinessDelay is the span after a pod's start in which a change to unready means that it never was ready.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 30s"
	InitialReadinessDelay *metav1.Duration `json:"initialReadinessDelay,omitempty"`
}

// ExternalJobPortraitAlgorithm has a job compute the portrait.
type ExternalJobPortraitAlgorithm struct {
	// Job is what runs.
	Job PortraitAlgorithmJob `json:"job"`
	// ResultSource is where the job leaves its result.
	ResultSource PortraitAlgorithmResultSource `json:"resultSource"`
}

// PortraitAlgorithmJob describes the job.
type PortraitAlgorithmJob struct {
	// Type is CronJob.
	Type PortraitAlgorithmJobType `json:"type"`
	// CronJob runs on a schedule.
	CronJob *CronJobPortraitAlgorithmJob `json:"cronJob,omitempty"`
}

// PortraitAlgorithmJobType names a kind of job.
type PortraitAlgorithmJobType string

// JobCronJob is a job that a Kubernetes CronJob runs.
const JobCronJob PortraitAlgorithmJobType = "CronJob"

// CronJobPortraitAlgorithmJob is a job that runs on a schedule.
type CronJobPortraitAlgorithmJob struct {
	// Template is the CronJob to create.
	Template CronJobTemplateSpec `json:"template"`
}

// CronJobTemplateSpec describes a CronJob.
type CronJobTemplateSpec struct {
	// Metadata holds the CronJob's labels and annotations.
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// A pod's schema is left out: it would make the CRDs too large for
	// kubectl apply, and would prune fields that newer clusters know.

	// Spec is a batch/v1 CronJob's spec.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec batchv1.CronJobSpec `json:"spec,omitempty,omitzero"`
}

// PortraitAlgorithmResultSource says where a job leaves its result.
type PortraitAlgorithmResultSource struct {
	// Type is ConfigMap.
	Type PortraitAlgorithmResultSourceType `json:"type"`
	// ConfigMap has no settings and is usually left out.
	ConfigMap *ConfigMapPortraitAlgorithmResultSource `json:"configMap,omitempty"`
}

// PortraitAlgorithmResultSourceType names a place for results.
type PortraitAlgorithmResultSourceType string

// ResultSourceConfigMap is the ConfigMap named after the portrait, with the suffix -result.
const ResultSourceConfigMap PortraitAlgorithmResultSourceType = "ConfigMap"

// ConfigMapPortraitAlgorithmResultSource has no settings.
type ConfigMapPortraitAlgorithmResultSource struct{}

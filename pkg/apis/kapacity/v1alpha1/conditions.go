package v1alpha1

// IntelligentHorizontalPodAutoscalerConditionType names a condition of an IHPA.
type IntelligentHorizontalPodAutoscalerConditionType string

// HorizontalPortraitConditionType names a condition of a HorizontalPortrait.
type HorizontalPortraitConditionType string

// ReplicaProfileConditionType names a condition of a ReplicaProfile.
type ReplicaProfileConditionType string

const (
	// ScalingActive is true while the IHPA computes a count from all of its providers.
	ScalingActive IntelligentHorizontalPodAutoscalerConditionType = "ScalingActive"
	// ScalingLimited is true while minReplicas or maxReplicas changes that count.
	ScalingLimited IntelligentHorizontalPodAutoscalerConditionType = "ScalingLimited"
	// GrayProgressing is true until the online count has reached its target. It is absent without a gray strategy.
	GrayProgressing IntelligentHorizontalPodAutoscalerConditionType = "GrayProgressing"
	// SpecWarning is present while the spec has a flaw that does not stop scaling.
	SpecWarning IntelligentHorizontalPodAutoscalerConditionType = "SpecWarning"

	// PortraitGenerated is true while the portrait follows from all of its metrics.
	PortraitGenerated HorizontalPortraitConditionType = "PortraitGenerated"

	// Applied is true when the workload has been given the profile's count.
	Applied ReplicaProfileConditionType = "Applied"
	// Ensured is true when that many pods run.
	Ensured ReplicaProfileConditionType = "Ensured"
)

// Reasons that any kind's conditions may give. Each is also a Warning event.
const (
	// ReasonInvalidSpec means that a field must be corrected. The message names it.
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonNotAllowed means that the spec asks for what the administrator has not turned on. The message names the flag.
	ReasonNotAllowed = "NotAllowed"
	// ReasonConflict means that something else already holds the workload, or a name that is needed.
	ReasonConflict = "Conflict"
	// ReasonFailedGetScale means that the workload's replica count cannot be read.
	ReasonFailedGetScale = "FailedGetScale"
	// ReasonFailedUpdateScale means that it cannot be written.
	ReasonFailedUpdateScale = "FailedUpdateScale"
)

// Reasons of an IHPA's conditions and events.
const (
	ReasonSucceededAutoscaling       = "SucceededAutoscaling"
	ReasonScalingPaused              = "ScalingPaused"
	ReasonNoValidPortraitValue       = "NoValidPortraitValue"
	ReasonFailedFetchPortraitValue   = "FailedUpdateAndFetchPortraitValue"
	ReasonFailedCreateReplicaProfile = "FailedCreateReplicaProfile"
	ReasonFailedUpdateReplicaProfile = "FailedUpdateReplicaProfile"
	ReasonFailedDeleteReplicaProfile = "FailedDeleteReplicaProfile"
	ReasonTooFewReplicas             = "TooFewReplicas"
	ReasonTooManyReplicas            = "TooManyReplicas"
	ReasonDesiredWithinRange         = "DesiredWithinRange"
	ReasonReplicasMatchPortrait      = "ReplicasMatchPortrait"
	ReasonReplicasNotMatchPortrait   = "ReplicasNotMatchPortrait"
	ReasonStabilityPaused            = "StabilityPaused"
	ReasonStabilityRolledBack        = "StabilityRolledBack"
	ReasonUpdateHPA                  = "UpdateHPA"
	ReasonFailedUpdateHPA            = "FailedUpdateHPA"
	ReasonCreateReplicaProfile       = "CreateReplicaProfile"
	ReasonUpdateReplicaProfile       = "UpdateReplicaProfile"
)

// Reasons of a HorizontalPortrait's conditions and events.
const (
	ReasonSucceededGeneratePortrait  = "SucceededGeneratePortrait"
	ReasonFailedGeneratePortrait     = "FailedGeneratePortrait"
	ReasonFailedGetPortraitGenerator = "FailedGetPortraitGenerator"
	ReasonFailedReconcileJob         = "FailedReconcileExternalAlgorithmJob"
	ReasonFailedCleanupJob           = "FailedCleanupExternalAlgorithmJob"
	ReasonFailedFetchJobResult       = "FailedFetchExternalAlgorithmJobResult"
)

// Reasons of a ReplicaProfile's conditions and events.
const (
	ReasonReplicaProfileApplied     = "ReplicaProfileApplied"
	ReasonReplicaProfileEnsured     = "ReplicaProfileEnsured"
	ReasonReplicaProfilePaused      = "ReplicaProfilePaused"
	ReasonReplicaNumberNotSatisfied = "ReplicaNumberNotSatisfied"
	ReasonInvalidSelector           = "InvalidSelector"
	ReasonUpdateScale               = "UpdateScale"
)

// Reasons of a ReplicaProfile's conditions and events that concern the states of its pods.
const (
	ReasonOnlinePods                      = "OnlinePods"
	ReasonCutoffPods                      = "CutoffPods"
	ReasonStandbyPods                     = "StandbyPods"
	ReasonSelectPodsToDelete              = "SelectPodsToDelete"
	ReasonDeletePod                       = "DeletePod"
	ReasonStateChangeSkipped              = "StateChangeSkipped"
	ReasonDisruptionBudget                = "DisruptionBudget"
	ReasonStandbyUnavailable              = "StandbyUnavailable"
	ReasonPodSorterNotSupportedByWorkload = "PodSorterNotSupportedByWorkload"
	ReasonFailedGetWorkload               = "FailedGetWorkload"
	ReasonFailedGetPodSorter              = "FailedGetPodSorter"
	ReasonFailedGetPodTrafficController   = "FailedGetPodTrafficController"
	ReasonFailedCalculateStateChange      = "FailedCalculateStateChange"
	ReasonFailedOnlinePods                = "FailedOnlinePods"
	ReasonFailedCutoffPods                = "FailedCutoffPods"
	ReasonFailedSetPodState               = "FailedSetPodState"
	ReasonFailedSelectPodsToDelete        = "FailedSelectPodsToDelete"
	ReasonFailedDeletePod                 = "FailedDeletePod"
)

// Package floor raises an HPA's minReplicas and puts it back. The owner's own
// value is kept on the HPA, in the same write, so it cannot be lost.
package floor

import (
	"encoding/json"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// Annotation is on an HPA for as long as its minReplicas is raised.
const Annotation = "bellows.dev/raised-min-replicas"

// A Floor is an HPA's minReplicas: its owner's, and that in force.
type Floor struct {
	Own    int32 `json:"own"`
	Raised int32 `json:"raised"`
}

// Of reads an HPA. If its minReplicas is not the one that was set, the owner has chosen a new one.
func Of(hpa *autoscalingv2.HorizontalPodAutoscaler) Floor {
	now := ptr.Deref(hpa.Spec.MinReplicas, 1)
	var noted Floor
	if json.Unmarshal([]byte(hpa.Annotations[Annotation]), &noted) == nil && noted.Raised == now && noted.Own >= 0 && noted.Own < now {
		return noted
	}
	return Floor{Own: now, Raised: now}
}

// Added returns the floor that policies have set, which is zero while the owner's own is in force.
func (f Floor) Added() int32 {
	if f.Raised == f.Own {
		return 0
	}
	return f.Raised
}

// With returns the floor for the largest that any policy asks for. It is never below the owner's, nor above the HPA's maximum.
func (f Floor) With(asked, maxReplicas int32) Floor {
	return Floor{Own: f.Own, Raised: max(f.Own, min(asked, maxReplicas))}
}

// Note returns the annotation's value, which is empty while the owner's own floor is in force.
func (f Floor) Note() string {
	if f.Raised == f.Own {
		return ""
	}
	return fmt.Sprintf(`{"own":%d,"raised":%d}`, f.Own, f.Raised)
}

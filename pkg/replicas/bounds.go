package replicas

import kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"

// Bounds are the fewest and the most replicas that a workload may have.
type Bounds struct {
	Min, Max int32
}

// Clamp returns the count within the bounds that is nearest to n. Max beats Min.
func (b Bounds) Clamp(n int32) int32 {
	return min(max(n, b.Min), b.Max)
}

// Allowed returns how far a workload may go from its current count towards the wanted one.
func Allowed(direction kapacity.ScalingDirection, current, wanted int32) int32 {
	switch direction {
	case kapacity.DirectionNeither:
		return current
	case kapacity.DirectionUp:
		return max(current, wanted)
	case kapacity.DirectionDown:
		return min(current, wanted)
	default:
		return wanted
	}
}

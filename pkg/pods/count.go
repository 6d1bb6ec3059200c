// Package pods counts pods: how many a load needs, and which of a workload's carry it.
package pods

import "math"

// roundingNoise keeps 0.3 cores at 0.1 a pod from asking for a fourth pod.
const roundingNoise = 1e-9

// Enough returns the fewest pods that carry load, which is measured in pods'
// worth. It saturates, because converting a float that is out of range gives a
// different wrong answer on each processor. Callers deal with NaN, which is
// missing data; here it gives zero.
func Enough(load float64) int32 {
	switch {
	case load >= math.MaxInt32:
		return math.MaxInt32
	case load > 0:
		return int32(math.Ceil(load - roundingNoise))
	default:
		return 0
	}
}

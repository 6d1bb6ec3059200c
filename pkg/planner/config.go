package planner

import (
	"fmt"
	"math"
	"time"
)

// DefaultRisk allows about a quarter of an hour a day under capacity.
const DefaultRisk = 0.01

const (
	day = 24 * time.Hour
	// maxLead bounds time and memory. A longer start-up is planned for as if it were this many steps.
	maxLead = 720
)

// Config describes a workload and what its owner asks for.
type Config struct {
	// Step is the time between readings, and between orders.
	Step time.Duration
	// Startup is the time from ordering a pod until it serves. It is rounded up to
	// whole steps, except that steps above a minute ignore a part that they cannot resolve.
	Startup time.Duration
	// Risk is the share of time in which demand may exceed what the ready pods serve.
	Risk float64
	// PodCapacity is the demand that one pod serves, in the unit of the readings.
	PodCapacity float64
}

// Validate names the first setting that a Planner cannot work with.
func (c Config) Validate() error {
	switch {
	case c.Step < time.Second:
		return fmt.Errorf("step is %v: it must be at least 1s", c.Step)
	case c.Startup < 0:
		return fmt.Errorf("startup is %v: it must not be negative", c.Startup)
	case !(c.Risk > 0 && c.Risk < 1):
		return fmt.Errorf("risk is %v: it must be a share above 0 and below 1, such as %v", c.Risk, DefaultRisk)
	case !(c.PodCapacity > 0) || math.IsInf(c.PodCapacity, 1):
		return fmt.Errorf("pod capacity is %v: it must be a finite number above 0", c.PodCapacity)
	}
	return nil
}

// steps rounds d up to whole steps.
func (c Config) steps(d time.Duration) int {
	return int((d + c.Step - 1) / c.Step)
}

func (c Config) stepsPerDay() float64 { return max(1, float64(day)/float64(c.Step)) }

// window is the number of steps that one order bears on: its own, and those until its pods are ready.
// A coarse trace stands for a service that acts each minute, where a pod serves most of the step that orders it.
func (c Config) window() int {
	if c.Startup/c.Step >= maxLead {
		return maxLead + 1
	}
	grain := min(c.Step, time.Minute)
	return int((c.Startup+grain-1)/grain*grain/c.Step) + 1
}

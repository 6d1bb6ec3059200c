package backtest

import (
	"fmt"
	"math"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	// FullWarmUp lets a scaler see each day of the week once before it is scored.
	FullWarmUp = 7 * day
	// leastScored is what must be left after the full warm-up. A shorter history is split in half.
	leastScored = day
	// roundingNoise keeps demand that exactly fills the pods from counting as short.
	roundingNoise = 1e-9
)

// A Course is a history on which any scaler's orders can be scored. A pod is
// paid for from the step that orders it, and serves from the step in which its
// start-up ends. Scaling down removes the newest pods first.
type Course struct {
	step     time.Duration
	load     []float64 // demand in pods' worth
	lag      int       // steps from ordering a pod until it serves
	first    int       // the first scored step
	measured int       // scored steps that are not gaps
	total    float64   // load in those steps
}

// A Score describes a scaler's orders after the warm-up. Gaps are paid for and are never short.
type Score struct {
	// Pods is the mean number of pods paid for.
	Pods float64
	// ShortShare is the share of measured time in which demand exceeded what the ready pods serve.
	ShortShare float64
	// ShortTime is that time.
	ShortTime time.Duration
	// Unserved is the share of demand that exceeded it.
	Unserved float64
	// Starts is the number of pods started.
	Starts int64
}

// NewCourse fails if nothing was measured after the warm-up. The step and the pod capacity must be above zero.
func NewCourse(demand series.Series, podCapacity float64, startup time.Duration) (*Course, error) {
	steps := len(demand.Values)
	c := &Course{step: demand.Step, load: make([]float64, steps), lag: int(startup / demand.Step), first: int(FullWarmUp / demand.Step)}
	if demand.End().Sub(demand.Start) < FullWarmUp+leastScored {
		c.first = (steps + 1) / 2
	}
	for i, value := range demand.Values {
		c.load[i] = value / podCapacity
		if c.load[i] > Unbounded {
			return nil, fmt.Errorf("demand of %g needs more pods than Kubernetes can count at a pod capacity of %g: give both in the same unit", value, podCapacity)
		}
		if i >= c.first && !math.IsNaN(value) {
			c.measured++
			c.total += c.load[i]
		}
	}
	if c.measured == 0 {
		return nil, checkJudgeable(demand, c.first)
	}
	return c, nil
}

// WarmUp returns the length of the part that is not scored.
func (c *Course) WarmUp() time.Duration {
	return time.Duration(c.first) * c.step
}

// Run scores orders, which must hold one count for each step.
func (c *Course) Run(orders []int32) Run {
	run := Run{Orders: orders, Ready: make([]int32, len(orders))}
	t := c.newTally()
	for i, order := range orders {
		run.Ready[i] = t.add(order)
	}
	run.Score = t.score()
	return run
}

// A tally scores orders one at a time, so that a search can give up on a scaler early.
type tally struct {
	*Course
	next         int
	previous     int32
	recent       slidingMax // of negated orders: the ready pods are the fewest ordered within the lag
	paid, starts int64
	short        int
	unserved     float64
}

func (c *Course) newTally() *tally {
	return &tally{Course: c, recent: newSlidingMax(c.lag + 1)}
}

// add records the order of the next step, and returns the pods that serve in it.
func (t *tally) add(order int32) (ready int32) {
	ready = -t.recent.push(-order)
	if t.next >= t.first {
		t.paid += int64(order)
		t.starts += int64(max(0, order-t.previous))
		if load := t.load[t.next]; exceeds(load, ready) {
			t.short++
			t.unserved += load - float64(ready)
		}
	}
	t.next, t.previous = t.next+1, order
	return ready
}

func (t *tally) shortShare() float64 {
	return float64(t.short) / float64(t.measured)
}

func (t *tally) score() Score {
	s := Score{
		Pods:       float64(t.paid) / float64(len(t.load)-t.first),
		ShortShare: t.shortShare(),
		ShortTime:  time.Duration(t.short) * t.step,
		Starts:     t.starts,
	}
	if t.total > 0 {
		s.Unserved = t.unserved / t.total
	}
	return s
}

// exceeds is false for a gap.
func exceeds(load float64, ready int32) bool {
	return load-float64(ready) > roundingNoise
}

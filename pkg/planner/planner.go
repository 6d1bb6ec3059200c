// Package planner turns a workload's demand into orders for pods, one start-up
// time ahead and within a risk budget.
package planner

import (
	"math"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

const (
	day        = 24 * time.Hour
	daysKept   = 7
	daysNeeded = 2
	holdFor    = 10 * time.Minute
	marginRate = 0.005
)

// A Planner learns from each reading and plans the next step. It is not safe for concurrent use.
type Planner struct {
	config        Config
	next          time.Time
	demand        []float64
	orders        []int32
	margin        float64
	short, scored int
}

// New returns a planner whose first step begins at start. The config must be valid.
func New(config Config, start time.Time) *Planner {
	return &Planner{config: config, next: start, margin: 0.1}
}

// Next returns the start of the step that is not yet observed.
func (p *Planner) Next() time.Time { return p.next }

// Retune changes the start-up time and the pod size, and keeps what was learned.
func (p *Planner) Retune(startup time.Duration, podCapacity float64) {
	p.config.Startup, p.config.PodCapacity = startup, podCapacity
}

// ObserveAtLeast records a saturated reading: demand was at least this much.
func (p *Planner) ObserveAtLeast(demand float64) {
	p.Observe(max(demand, p.Plan().Expected))
}

// Observe records the next step's total demand. NaN, Inf or a negative value is a gap.
func (p *Planner) Observe(demand float64) {
	plan := p.Plan()
	p.orders = last(append(p.orders, plan.Replicas), p.config.steps(p.config.Startup)+1)
	if !(demand >= 0) || math.IsInf(demand, 1) {
		demand = math.NaN()
	} else if plan.Known {
		p.scored++
		p.margin = max(0, p.margin-marginRate*p.config.Risk)
		if pods.Enough(demand/p.config.PodCapacity) > slices.Min(p.orders) {
			p.short++
			p.margin = min(2, p.margin+marginRate)
		}
	}
	p.demand = last(append(p.demand, demand), p.config.steps(daysKept*day)+1)
	p.next = p.next.Add(p.config.Step)
}

// Plan returns the order for the step that begins at Next.
func (p *Planner) Plan() Plan { return p.planAhead(0) }

// Outlook returns the orders expected in the steps after the one that begins at Next.
func (p *Planner) Outlook(steps int) []int32 {
	orders := make([]int32, max(0, steps))
	for i := range orders {
		orders[i] = p.planAhead(i + 1).Replicas
	}
	return orders
}

func (p *Planner) planAhead(ahead int) Plan {
	plan := Plan{Policy: PolicyReactive, Why: "There is too little history to forecast, so Bellows follows recent demand."}
	now := len(p.demand)
	plan.Expected, plan.Known = p.peak(now-max(2, p.config.steps(holdFor)), now)
	var habits []float64
	for d := range time.Duration(daysKept) {
		then := now + ahead - p.config.steps((d+1)*day)
		if peak, ok := p.peak(then, then+p.config.steps(p.config.Startup)+4); ok {
			habits = append(habits, peak)
		}
	}
	if len(habits) >= daysNeeded {
		slices.Sort(habits)
		plan.Expected = max(plan.Expected, habits[len(habits)*3/4])
		plan.Policy, plan.Why = PolicyForecast, "Pods are ordered ahead of the demand that past days predict."
	}
	plan.Upper = min(math.MaxFloat64, plan.Expected*(1+p.margin))
	if plan.Known {
		plan.Replicas = max(1, pods.Enough(plan.Upper/p.config.PodCapacity))
	}
	if now > 0 && math.IsNaN(p.demand[now-1]) {
		plan.Replicas = max(plan.Replicas, p.orders[len(p.orders)-1])
		plan.Known = plan.Replicas > 0
	}
	plan.RiskDelivered, plan.Scored = float64(p.short)/float64(max(1, p.scored)), time.Duration(p.scored)*p.config.Step
	return plan
}

func (p *Planner) peak(from, to int) (peak float64, measured bool) {
	for i := max(0, from); i < min(to, len(p.demand)); i++ {
		if p.demand[i] >= peak {
			peak, measured = p.demand[i], true
		}
	}
	return peak, measured
}

func last[T any](values []T, n int) []T { return values[max(0, len(values)-n):] }

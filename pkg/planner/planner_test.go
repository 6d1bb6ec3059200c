package planner_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
)

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func TestReactsUntilThereIsHistoryAndSaysSo(t *testing.T) {
	r := replay(standard, gaps(5*perDay))
	if plan := r.Plan(); plan.Known || plan.Replicas != 0 || plan.Scored != 0 {
		t.Errorf("before any reading: got %+v", plan)
	}
	r.feed(10)
	if plan := r.Plan(); !plan.Known || plan.Replicas != 11 || plan.Policy != planner.PolicyReactive || !strings.Contains(plan.Why, "too little history") {
		t.Errorf("after one reading: got %+v", plan)
	}
	r.feed(record(daily, 10, standard.Step)...)
	if got := r.plans[7*perDay-1].Policy; got != planner.PolicyReactive {
		t.Errorf("just short of two measured days, %s is in charge", got)
	}
	if got := reasons(r.plans); len(got) != 2 || r.Plan().Policy != planner.PolicyForecast {
		t.Errorf("%s ends in charge, after the reasons %q", r.Plan().Policy, got)
	}
	if want := start.Add(time.Duration(len(r.plans)) * standard.Step); !r.Next().Equal(want) {
		t.Errorf("the next step is %v, want %v", r.Next(), want)
	}
}

func reasons(plans []planner.Plan) (whys []string) {
	for _, plan := range plans {
		whys = append(whys, plan.Why)
	}
	return slices.Compact(whys)
}

func TestAFailingForecastStepsAsideAndReturns(t *testing.T) {
	// A large daily surge stops for good, and the forecast goes on ordering for it.
	surges := func(d float64) float64 { return 10 * during(math.Mod(d, 1), 0.5, 0.6, during(d, 0, 10, 30)) }
	r := replay(standard, record(surges, 28, standard.Step))
	before, failing, after := r.plans[10*perDay], r.plans[13*perDay], r.Plan()
	if before.Policy != planner.PolicyForecast || after.Policy != planner.PolicyForecast {
		t.Errorf("%s is in charge before the surges stop, and %s long after", before.Policy, after.Policy)
	}
	if failing.Policy != planner.PolicyReactive || !strings.Contains(failing.Why, "worse than reacting") {
		t.Errorf("three days after the surges stop: got %+v", failing)
	}
	if got := reasons(r.plans[10*perDay:]); len(got) != 3 {
		t.Errorf("the reason changes more than twice: %q", got)
	}
}

func TestTheOrderNeverFallsAfterAGap(t *testing.T) {
	for _, days := range []int{1, 10} {
		for _, gap := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -3} {
			r := replay(standard, record(daily, days+1, standard.Step)[:days*perDay+perDay/4])
			from := len(r.plans)
			r.feed(slices.Repeat([]float64{gap}, perDay/2)...)
			r.Retune(time.Minute, standard.PodCapacity)
			r.feed(gap, gap)
			if orders := r.orders()[from:]; !slices.IsSorted(orders) || slices.Min(r.Outlook(15)) < r.Plan().Replicas {
				t.Errorf("through %v after %d days, orders are %v and then %v", gap, days, slices.Compact(orders), r.Outlook(15))
			}
		}
	}
}

func TestSaturationTeachesNoLowerDemand(t *testing.T) {
	demand := record(daily, 13, standard.Step)
	r := replay(standard, demand[:10*perDay])
	// For the six hours in which demand climbs to 60, broken pods report 5.
	for range perDay / 4 {
		before := r.Plan().Replicas
		r.ObserveAtLeast(5)
		if got := r.Plan().Replicas; got < before {
			t.Fatalf("the order fell from %d to %d", before, got)
		}
	}
	if got := r.Plan().Replicas; got < 55 || got > 80 {
		t.Errorf("orders %d pods as the outage ends, for a demand of 60", got)
	}
	r.feed(demand[10*perDay+perDay/4:]...)
	if got := r.scoreFrom(10.1); got.risk > 0.02 || got.excess > 1.15 {
		t.Errorf("after the outage: got %+v", got)
	}
}

func TestGrowsOutOfSaturation(t *testing.T) {
	r := replay(standard, record(daily, 5, standard.Step))
	for steps := 0; r.Plan().Replicas < 400; steps++ {
		if steps == 12 {
			t.Fatalf("an hour into a demand of 400, the order is %d", r.Plan().Replicas)
		}
		r.ObserveAtLeast(float64(r.Plan().Replicas))
	}
}

func TestDecisionsDependOnlyOnEarlierReadings(t *testing.T) {
	demand := record(office, 6, standard.Step)
	want := replay(standard, demand).plans

	const cut = 5 * perDay
	r := replay(standard, nil)
	for i, value := range demand {
		r.Plan()
		r.Outlook(i % 20)
		r.Retune(standard.Startup, standard.PodCapacity)
		r.feed(value * during(float64(i), cut, math.Inf(1), 3))
	}
	if !slices.Equal(r.plans[:cut+1], want[:cut+1]) {
		t.Error("plans differ before the readings do")
	}
	if r.plans[cut+1] == want[cut+1] {
		t.Error("the plan ignores the latest reading")
	}
}

func TestReportsTheRiskOfTheLastWeek(t *testing.T) {
	r := replay(standard, record(daily, 20, standard.Step))
	if plan, want := r.Plan(), r.scoreFrom(13).risk; plan.Scored != 7*day || plan.RiskDelivered != want || want == 0 {
		t.Errorf("reports %v over %v, want %v over a week", plan.RiskDelivered, plan.Scored, want)
	}
	r.feed(gaps(perDay)...)
	if got := r.Plan().Scored; got != 6*day {
		t.Errorf("after a day's gap it has scored %v", got)
	}
}

func TestReplayingFourWeeksRestoresThePlanner(t *testing.T) {
	demand := record(daily, 50, standard.Step)
	running, restarted := replay(standard, demand), replay(standard, demand[22*perDay:])
	a, b := running.Plan(), restarted.Plan()
	if a.Policy != b.Policy || a.Scored != b.Scored || math.Abs(a.RiskDelivered-b.RiskDelivered) > 0.003 || math.Abs(a.Upper-b.Upper) > 1 {
		t.Errorf("running: %+v\nrestarted: %+v", a, b)
	}
}

func TestOutlookShowsTheComingRush(t *testing.T) {
	// It is 08:00, so the order for the rush at 09:00 is due in ten steps.
	outlook := replay(standard, record(office, 11, standard.Step)[:10*perDay+8*12]).Outlook(15)
	if len(outlook) != 15 || slices.Max(outlook[:9]) > 36 || slices.Min(outlook[9:]) < 52 {
		t.Errorf("got %v, want about 32 pods and then 57", outlook)
	}
}

func TestRetuneKeepsWhatWasLearned(t *testing.T) {
	demand := record(office, 14, standard.Step)
	for name, tc := range map[string]struct {
		startup     time.Duration
		podCapacity float64
	}{
		"a longer start-up":     {30 * time.Minute, 1},
		"no start-up":           {0, 1},
		"slightly smaller pods": {standard.Startup, 0.7},
		"much smaller pods":     {standard.Startup, 0.01},
		"larger pods":           {standard.Startup, 1.5},
	} {
		t.Run(name, func(t *testing.T) {
			r := replay(standard, demand[:10*perDay])
			before, next := r.Plan(), r.Next()
			r.Retune(tc.startup, tc.podCapacity)
			r.config.Startup, r.config.PodCapacity = tc.startup, tc.podCapacity
			after := r.Plan()
			if after.Policy != before.Policy || after.RiskDelivered != before.RiskDelivered || !r.Next().Equal(next) || math.Abs(after.Upper-before.Upper) > 3 {
				t.Errorf("before: %+v\nafter: %+v", before, after)
			}
			r.feed(demand[10*perDay:]...)
			if got := r.scoreFrom(10.1); got.risk > 0.02 || got.excess > 1.18 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestValidateNamesTheBadSetting(t *testing.T) {
	if err := standard.Validate(); err != nil {
		t.Fatal(err)
	}
	for setting, spoil := range map[string]func(*planner.Config){
		"step":         func(c *planner.Config) { c.Step = 0 },
		"startup":      func(c *planner.Config) { c.Startup = -time.Second },
		"risk":         func(c *planner.Config) { c.Risk = math.NaN() },
		"pod capacity": func(c *planner.Config) { c.PodCapacity = math.Inf(1) },
	} {
		config := standard
		spoil(&config)
		if err := config.Validate(); err == nil || !strings.HasPrefix(err.Error(), setting) {
			t.Errorf("a bad %s gives %v", setting, err)
		}
	}
}

package replicas_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func TestMain(m *testing.M) {
	// Every run tries the same cases, unless -rapid.seed says otherwise.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

var (
	anyCount    = rapid.OneOf(rapid.Int32Range(0, 50), rapid.Just[int32](math.MaxInt32))
	anyPortrait = rapid.Custom(func(t *rapid.T) portrait.Portrait {
		count := anyCount.Draw(t, "count")
		return rapid.SampledFrom([]portrait.Portrait{known(count), known(count), stale(count), {}, {Known: true}}).Draw(t, "portrait")
	})
	anyPortraits = rapid.MapOf(rapid.SampledFrom([]kapacity.PortraitType{kapacity.PortraitReactive, kapacity.PortraitPredictive}), anyPortrait)
)

// A turn is one decision in a run of them.
type turn struct {
	policy   replicas.Policy
	seen     replicas.Observed
	memory   replicas.Memory
	decision replicas.Decision
	// arguments is how the first three printed before the decision.
	arguments string
}

func (u turn) print() string { return fmt.Sprint(u.policy, u.seen, u.memory) }

// checkTurns runs random policies through random portraits.
func checkTurns(t *testing.T, check func(*rapid.T, turn)) {
	providers := compile(t, static(0, 3), cron(0, hours(12, 13, 30)), cron(0, hours(1, 2, 1)), reactive(0), predictive(0), "{type: Static}").Providers
	rapid.Check(t, func(t *rapid.T) {
		policy := replicas.Policy{
			Bounds: replicas.Bounds{Min: rapid.Int32Range(0, 10).Draw(t, "min"), Max: rapid.Int32Range(0, 45).Draw(t, "max")},
			Window: rapid.SampledFrom([]time.Duration{0, 5 * time.Minute}).Draw(t, "window"),
		}
		for _, provider := range providers {
			if rapid.Bool().Draw(t, "has "+provider.Name) {
				provider.Priority = rapid.Int32Range(0, 2).Draw(t, "priority")
				policy.Providers = append(policy.Providers, provider)
			}
		}
		now, last := noon, replicas.Decision{Replicas: anyCount.Draw(t, "current")}
		for range 10 {
			now = now.Add(time.Duration(rapid.IntRange(0, 20).Draw(t, "minutes")) * time.Minute)
			seen := replicas.Observed{Now: now, Current: last.Replicas, Committed: last.Online, Portraits: anyPortraits.Draw(t, "portraits")}
			u := turn{policy: policy, seen: seen, memory: last.Memory}
			u.arguments = u.print()
			u.decision = policy.Decide(seen, last.Memory)
			check(t, u)
			last = u.decision
		}
	})
}

func TestOnlyTheMaximumLowersACountThatIsInDoubt(t *testing.T) {
	checkTurns(t, func(t *rapid.T, u turn) {
		doubt := slices.ContainsFunc(u.policy.Providers, func(p replicas.Provider) bool {
			if p.Portrait == nil {
				return p.Flaw != nil
			}
			found := u.seen.Portraits[p.Portrait.PortraitType]
			return !found.Known || len(found.Curve) == 0
		})
		if doubt && u.decision.Replicas < min(u.seen.Current, u.policy.Bounds.Max) {
			t.Fatalf("%d fell to %d: %s", u.seen.Current, u.decision.Replicas, u.decision.Active.Message)
		}
	})
}

func TestTheCountIsWithinTheBounds(t *testing.T) {
	checkTurns(t, func(t *rapid.T, u turn) {
		if bounds, count := u.policy.Bounds, u.decision.Replicas; count > bounds.Max || count < min(bounds.Min, bounds.Max) {
			t.Fatalf("%d is outside %+v", count, bounds)
		}
	})
}

func TestDecideLeavesItsArgumentsAlone(t *testing.T) {
	checkTurns(t, func(t *rapid.T, u turn) {
		if after := u.print(); after != u.arguments {
			t.Fatalf("%s became %s", u.arguments, after)
		}
	})
}

func TestARevisitIsNeverDueAlready(t *testing.T) {
	checkTurns(t, func(t *rapid.T, u turn) {
		if revisit := u.decision.Revisit; !revisit.IsZero() && !revisit.After(u.seen.Now) {
			t.Fatalf("at %v it asks to be revisited at %v, which would spin", u.seen.Now, revisit)
		}
	})
}

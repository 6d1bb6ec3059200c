package brake_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

func (w *world) disturb(r *rand.Rand) {
	some := w.apps[r.IntN(len(w.apps)):]
	switch r.IntN(200) {
	case 0, 1, 2, 3:
		some.need(r.Int32N(3))
	case 4, 5, 6, 7:
		some.need(r.Int32N(150))
	case 8:
		some.show(kapacity.PortraitReactive)
	case 9:
		some[0].policy.Bounds.Max = 1 + r.Int32N(200)
	case 10, 11:
		w.restart()
	case 12:
		w.state.Spec = w.state.Engage("")
	case 13, 14:
		w.state.Spec = w.state.Release("")
	}
}

func TestTheRulesHoldThroughRandomLoadsOrdersAndRestarts(t *testing.T) {
	var trips, steps int
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
			w.settings.Longest = 20 * time.Minute
			w.add(3, reactive)
			w.add(3, reactive).withoutWindow()
			w.add(3, predictive)
			w.add(1, untilOne, reactive)

			// lost is what a workload has lost under the brake, and when.
			type loss struct {
				at         time.Time
				from, pods int32
			}
			lost := map[*app][]loss{}
			for range 6 * time.Hour / tick {
				w.disturb(r)
				before, counts := w.state, map[*app]int32{}
				w.apps.each(func(a *app) { counts[a] = min(a.count, a.policy.Bounds.Max) })
				w.tick()

				trip := before.Trip()
				for _, a := range w.apps {
					if a.count < a.target || a.count > max(a.target, counts[a]) {
						t.Fatalf("from %d with a target of %d, it went to %d", counts[a], a.target, a.count)
					}
					if (a.count > a.target) != (a.limit.Why != "") {
						t.Fatalf("it has %d for a target of %d, and says %q", a.count, a.target, a.limit.Why)
					}
					braked := before.Spec.Engaged || trip != nil && (trip.Namespace == "" || trip.Namespace == a.namespace)
					if !braked || a.count > counts[a] {
						delete(lost, a)
					} else if a.count < counts[a] {
						steps++
						lost[a] = append(lost[a], loss{w.now, counts[a], counts[a] - a.count})
						// A run of losses may spend a step that was left over, and then one for each interval begun.
						first, total := lost[a][0], int32(0)
						for _, l := range lost[a] {
							total += l.pods
						}
						step := max(1, first.from/10)
						if intervals := int32(w.now.Sub(first.at) / w.settings.Interval); counts[a]-a.count > step || total > step*(intervals+2) {
							t.Fatalf("under the brake it lost %+v", lost[a])
						}
					}
				}
				if trip := w.state.Trip(); trip != nil && !w.now.Before(trip.Deadline.Time) {
					t.Fatalf("at %v the trip %+v is past its deadline", w.now, trip)
				}
			}
			trips += w.trips

			w.state.Spec = w.state.Release("")
			w.apps.need(2)
			w.run(2 * time.Hour)
			w.wantOn(false)
			for _, a := range w.apps {
				w.wantCount(apps{a}, a.target)
			}
		})
	}
	if !t.Failed() && (trips == 0 || steps == 0) {
		t.Errorf("%d trips and %d braked steps show nothing", trips, steps)
	}
}

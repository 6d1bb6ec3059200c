package portrait_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

var (
	now  = podtest.Now
	down = portrait.Need{Err: errors.New("HTTP 503")}
)

func minute(n int) time.Time { return now.Add(time.Duration(n) * time.Minute) }

func flat(replicas int32) portrait.Curve { return portrait.Curve{{Replicas: replicas}} }

// steps takes pairs of a minute and a count.
func steps(pairs ...int) (curve portrait.Curve) {
	for i := 0; i < len(pairs); i += 2 {
		curve = append(curve, portrait.Point{Time: minute(pairs[i]), Replicas: int32(pairs[i+1])})
	}
	return curve
}

func TestComposeAtEightReplicas(t *testing.T) {
	earlier := portrait.Portrait{Known: true, Curve: flat(8)}
	asks := func(replicas int32, why string) portrait.Need { return portrait.Need{Curve: flat(replicas), Why: why} }
	stale := func(why string) portrait.Portrait {
		return portrait.Portrait{Message: why, Curve: flat(8), Expires: minute(5)}
	}
	for name, c := range map[string]struct {
		needs []portrait.Need
		want  portrait.Portrait
	}{
		"the highest need wins":             {[]portrait.Need{asks(3, "cpu"), asks(5, "rps")}, portrait.Portrait{Known: true, Message: "rps", Curve: flat(5)}},
		"beside a failure a need may raise": {[]portrait.Need{asks(14, "cpu"), down}, portrait.Portrait{Message: "HTTP 503", Curve: flat(14)}},
		"beside a failure none may lower":   {[]portrait.Need{asks(3, "cpu"), down}, stale("HTTP 503")},
		"every failure is told":             {[]portrait.Need{down, down}, stale("HTTP 503; HTTP 503")},
		"a need without a count is unknown": {[]portrait.Need{asks(3, "cpu"), {}}, stale("a metric has no count for the present")},
		"so is one that has not begun":      {[]portrait.Need{asks(3, "cpu"), {Curve: steps(1, 20)}}, stale("a metric has no count for the present")},
		"a forecast goes on through a gap": {
			[]portrait.Need{{Curve: steps(0, 4, 3, 12), Err: down.Err}}, portrait.Portrait{Message: "HTTP 503", Curve: steps(0, 4, 3, 12)},
		},
	} {
		if diff := cmp.Diff(c.want, portrait.Recipe{Period: 15 * time.Second}.Compose(earlier, c.needs, 8, now)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAPortraitThatSaysNothingNewIsUnchanged(t *testing.T) {
	first := portrait.Recipe{}.Compose(portrait.Portrait{}, []portrait.Need{{Curve: steps(0, 4, 2, 4, 9, 6)}}, 4, now)
	second := portrait.Recipe{}.Compose(first, []portrait.Need{{Curve: steps(1, 4, 9, 6, 10, 6)}}, 4, minute(1))
	if diff := cmp.Diff(first, second); diff != "" {
		t.Error(diff)
	}
}

func TestACountExpiresAfterItsMetricsFail(t *testing.T) {
	for name, c := range map[string]struct {
		period  time.Duration
		curve   portrait.Curve
		expires time.Time
	}{
		"after five minutes":            {15 * time.Second, flat(8), minute(5)},
		"or three periods":              {10 * time.Minute, flat(8), minute(30)},
		"counted from a forecast's end": {time.Minute, steps(0, 4, 10, 8), minute(15)},
	} {
		recipe := portrait.Recipe{Period: c.period}
		failed := recipe.Failed(portrait.Portrait{Known: true, Curve: c.curve}, "down", now)
		failed = recipe.Failed(failed, "still down", minute(4))
		if replicas, until, ok := failed.At(c.expires.Add(-time.Second)); failed.Known || !ok || replicas != 8 || !until.Equal(c.expires) {
			t.Errorf("%s: just before, %+v gives %d until %v", name, failed, replicas, until)
		}
		if replicas, _, ok := failed.At(c.expires); ok {
			t.Errorf("%s: it still gives %d", name, replicas)
		}
	}
}

func TestHighestFollowsWhicheverCurveIsOnTop(t *testing.T) {
	a, b := steps(0, 5, 2, 1, 6, 9), steps(1, 3, 4, 2, 6, 7)
	if diff := cmp.Diff(steps(0, 5, 2, 3, 4, 2, 6, 9), portrait.Highest(a, b)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(steps(0, 5, 2, 1, 6, 9), a); diff != "" {
		t.Errorf("an argument was changed: %s", diff)
	}
	if _, until, ok := a.At(minute(-1)); ok || !until.Equal(now) {
		t.Errorf("before its first point a curve gives %v, until %v", ok, until)
	}
}

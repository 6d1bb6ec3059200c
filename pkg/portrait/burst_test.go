package portrait_test

import (
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

func TestABurstIsHeldAndThenInactive(t *testing.T) {
	recipe, err := parse(t, burst("{}"))
	if err != nil {
		t.Fatal(err)
	}
	asks := func(replicas int32) portrait.Need { return portrait.Need{Curve: flat(replicas)} }
	var p portrait.Portrait
	for _, step := range []struct {
		what   string
		minute int
		online int32
		need   portrait.Need
		want   string
	}{
		{"a rise below the threshold", 0, 10, asks(14), "07:00 inactive"},
		{"a rise to it", 1, 10, asks(15), "07:00 18, 07:06 inactive"},
		{"the pods have arrived", 2, 18, asks(15), "07:00 18, 07:06 inactive"},
		{"the metric fails", 3, 18, down, "07:00 unknown18, 07:06 unknown"},
		{"it returns", 4, 18, asks(3), "07:00 18, 07:06 inactive"},
		{"a second burst", 5, 18, asks(31), "07:00 38, 07:10 inactive"},
		{"the hold is over", 10, 38, asks(31), "07:00 inactive"},
		{"no metric is not no burst", 11, 38, down, "07:00 unknown"},
		{"no load on no pods", 12, 0, asks(1), "07:00 inactive"},
	} {
		at := eight.Add(-time.Hour).Add(time.Duration(step.minute) * time.Minute)
		p = recipe.Compose(p, []portrait.Need{step.need}, step.online, at)
		if got := course(portrait.FromProto(p.Proto(at))); got != step.want {
			t.Errorf("%s: got %s, want %s", step.what, got, step.want)
		}
	}
}

func TestABurstsSettingsAreRead(t *testing.T) {
	recipe, err := parse(t, burst(`{threshold: 2, headroom: "1", hold: 90s}`))
	if err != nil || *recipe.Burst != (portrait.Burst{Threshold: 2, Headroom: 1, Hold: 90 * time.Second}) {
		t.Errorf("got %+v, %v", recipe.Burst, err)
	}
}

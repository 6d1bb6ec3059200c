package replicas_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func generated(portraitType string) string {
	return `{type: Dynamic, priority: 9, dynamic: {portraitType: ` + portraitType + `, externalGeneratorName: oracle, algorithm: {type: Theirs}}}`
}

func TestOnlyAPortraitThatRightlyHasNoValueLetsTheCountFall(t *testing.T) {
	soon := noon.Add(time.Minute)
	given := func(p portrait.Portrait) portrait.Portrait {
		p.Known, p.Intermittent = true, true
		return p
	}
	twelve := portrait.Curve{{Replicas: 12}}
	for name, c := range map[string]struct {
		portrait portrait.Portrait
		want     int32
		revisit  time.Time
	}{
		"no burst":               {given(portrait.Portrait{}), 3, time.Time{}},
		"a burst":                {given(portrait.Portrait{Curve: twelve, Ends: soon}), 12, soon},
		"a burst that is over":   {given(portrait.Portrait{Curve: twelve, Ends: noon}), 3, time.Time{}},
		"a series yet to begin":  {given(portrait.Portrait{Curve: portrait.Curve{{Time: soon, Replicas: 12}}}), 3, soon},
		"data that has expired":  {given(portrait.Portrait{Curve: twelve, Expires: noon}), 8, time.Time{}},
		"data that is missing":   {portrait.Portrait{}, 8, time.Time{}},
		"zero, which is a value": {given(known(0)), 0, time.Time{}},
	} {
		policy := compile(t, static(0, 3), generated("My-Type"))
		policy.Bounds.Min = 0
		d := policy.Decide(replicas.Observed{Now: noon, Current: 8, Portraits: replicas.Portraits{"My-Type": c.portrait}}, nil)
		if d.Replicas != c.want || !d.Revisit.Equal(c.revisit) {
			t.Errorf("%s: got %d until %v: %s", name, d.Replicas, d.Revisit, d.Active.Message)
		}
	}
}

func TestAPortraitTypeMustFitInAName(t *testing.T) {
	provider := compile(t, generated("my_type")).Providers[0]
	if provider.Portrait != nil || provider.Flaw == nil || !strings.Contains(provider.Flaw.Error(), "dynamic.portraitType") {
		t.Errorf("got %+v", provider)
	}
}

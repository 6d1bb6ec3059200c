package replicas_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func TestDecisionsAtNoonWithEightReplicas(t *testing.T) {
	const (
		succeeded = kapacity.ReasonSucceededAutoscaling
		failed    = kapacity.ReasonFailedFetchPortraitValue
		invalid   = kapacity.ReasonInvalidSpec
		noValue   = kapacity.ReasonNoValidPortraitValue
		endless   = `{name: endless, start: "0 8 * * *", end: "0 0 30 2 *", replicas: 30}`
	)
	type list = []string
	expired := known(20).Stale(noon.Add(-time.Hour), time.Minute, "HTTP 503")
	early := portrait.Portrait{Known: true, Curve: portrait.Curve{{Time: noon.Add(time.Second), Replicas: 3}}}
	twoStale := replicas.Portraits{kapacity.PortraitReactive: stale(20), kapacity.PortraitPredictive: stale(12)}
	for name, c := range map[string]struct {
		providers    []string
		portraits    replicas.Portraits
		want         int32
		reason, says string
	}{
		"priority wins":                         {list{static(1, 20), static(2, 5)}, nil, 5, succeeded, "Static asks for 5"},
		"then the most replicas":                {list{static(1, 5), static(1, 20)}, nil, 20, succeeded, ""},
		"then the first":                        {list{cron(1, hours(8, 18, 5)), static(1, 5)}, nil, 5, succeeded, "Cron asks"},
		"the larger of overlapping rules wins":  {list{cron(1, hours(8, 18, 3), hours(11, 13, 7), hours(9, 14, 4))}, nil, 7, succeeded, `"from-11"`},
		"a closed window blocks nothing":        {list{cron(2, hours(1, 2, 30)), static(1, 3)}, nil, 3, succeeded, ""},
		"no value changes nothing":              {list{cron(1, hours(1, 2, 30))}, nil, 8, noValue, "stays at 8"},
		"a real zero goes to the minimum":       {list{reactive(1)}, react(known(0)), 2, succeeded, "raise 0 to 2"},
		"a saturated count goes to the maximum": {list{reactive(1)}, react(known(math.MaxInt32)), 40, succeeded, "maxReplicas cuts"},
		"an outage holds the count":             {list{reactive(1)}, react(stale(3)), 8, failed, "HTTP 503"},
		"others may raise it meanwhile":         {list{reactive(2), static(1, 14)}, react(stale(8)), 14, failed, "HTTP 503"},
		"but not lower it":                      {list{reactive(2), static(1, 3)}, react(stale(3)), 8, failed, "may not fall"},
		"whatever their priority":               {list{reactive(1), static(2, 3)}, react(stale(20)), 8, failed, ""},
		"a partial portrait may raise it":       {list{reactive(2), static(1, 3)}, react(stale(14)), 14, failed, ""},
		"until it expires":                      {list{reactive(2), static(1, 3)}, react(expired), 8, failed, ""},
		"priority decides between two stale":    {list{reactive(2), predictive(1)}, twoStale, 20, failed, ""},
		"in either order":                       {list{predictive(1), reactive(2)}, twoStale, 20, failed, ""},
		"also when it favours the lower":        {list{reactive(1), predictive(2)}, twoStale, 12, failed, ""},
		"a curve that has not begun holds":      {list{reactive(2), static(1, 3)}, react(early), 8, failed, ""},
		"a new portrait holds, without failing": {list{reactive(2), static(1, 3)}, nil, 8, succeeded, "pending"},
		"an end that never comes is invalid":    {list{cron(1, endless)}, nil, 8, invalid, "portraitProviders[0].cron.crons[0].end"},
		"its sound neighbours may still raise":  {list{cron(1, endless, hours(8, 18, 11))}, nil, 11, invalid, `"endless"`},
		"Static without its member":             {list{`{type: Static}`, static(0, 3)}, nil, 8, invalid, "portraitProviders[0].static must be set"},
		"Cron without its member":               {list{`{type: Cron}`}, nil, 8, invalid, "portraitProviders[0].cron.crons must be set"},
		"Dynamic without its member":            {list{`{type: Dynamic}`}, nil, 8, invalid, "portraitProviders[0].dynamic must be set"},
		"a metric without its member":           {list{strings.Replace(reactive(1), cpu, `{type: Pods}`, 1)}, react(known(3)), 8, invalid, "metrics[0].pods must be set"},
	} {
		d := compile(t, c.providers...).Decide(replicas.Observed{Now: noon, Current: 8, Portraits: c.portraits}, nil)
		if d.Replicas != c.want || d.Active.Reason != c.reason || d.Active.True != (c.reason == succeeded) || !strings.Contains(d.Active.Message, c.says) {
			t.Errorf("%s: got %d, %+v; want %d, %s, %q", name, d.Replicas, d.Active, c.want, c.reason, c.says)
		}
	}
}

func TestAPortraitOfZeroScalesToZero(t *testing.T) {
	policy := compile(t, reactive(2), static(1, 5))
	policy.Bounds.Min = 0
	if d := policy.Decide(replicas.Observed{Now: noon, Current: 8, Portraits: react(known(0))}, nil); d.Replicas != 0 || !d.Active.True {
		t.Errorf("got %d, %+v", d.Replicas, d.Active)
	}
}

func TestBoundsApplyWithoutAValue(t *testing.T) {
	for _, provider := range []string{cron(1, hours(1, 2, 30)), reactive(1), `{type: Static}`} {
		for _, c := range []struct {
			current, committed, want int32
			reason                   string
		}{
			{0, 0, 2, kapacity.ReasonTooFewReplicas}, {50, 0, 40, kapacity.ReasonTooManyReplicas}, {5, 9, 9, kapacity.ReasonDesiredWithinRange},
		} {
			d := compile(t, provider).Decide(replicas.Observed{Now: noon, Current: c.current, Committed: c.committed}, nil)
			if d.Replicas != c.want || d.Limited.Reason != c.reason {
				t.Errorf("%s, %+v: got %d, %+v", provider, c, d.Replicas, d.Limited)
			}
		}
	}
}

func TestTheScaleDownWindow(t *testing.T) {
	type step struct {
		minute   time.Duration
		portrait portrait.Portrait
		want     int32
	}
	for name, c := range map[string]struct {
		provider string
		steps    []step
	}{
		"a fresh start holds for a whole window": {reactive(1), []step{{0, known(3), 8}, {4, known(3), 8}, {5, known(3), 3}}},
		"growth is immediate":                    {reactive(1), []step{{0, known(3), 8}, {1, known(20), 20}}},
		"it steps down through recent proposals": {reactive(1), []step{{0, known(20), 20}, {9, known(12), 20}, {11, known(4), 20}, {14, known(4), 12}, {16, known(4), 4}}},
		"an outage starts it again":              {reactive(1), []step{{0, known(3), 8}, {4, stale(3), 8}, {20, known(3), 8}, {24, known(3), 8}, {25, known(3), 3}}},
		"a forecast needs none":                  {predictive(1), []step{{0, known(20), 20}, {1, known(3), 3}}},
		"except after an outage":                 {predictive(1), []step{{0, stale(3), 8}, {1, known(3), 8}, {6, known(3), 3}}},
	} {
		policy := compile(t, c.provider)
		policy.Window = 5 * time.Minute
		d := replicas.Decision{Replicas: 8}
		for _, s := range c.steps {
			portraits := replicas.Portraits{kapacity.PortraitReactive: s.portrait, kapacity.PortraitPredictive: s.portrait}
			if d = policy.Decide(replicas.Observed{Now: noon.Add(s.minute * time.Minute), Current: d.Replicas, Portraits: portraits}, d.Memory); d.Replicas != s.want {
				t.Errorf("%s: minute %d has %d, want %d", name, s.minute, d.Replicas, s.want)
			}
		}
	}
}

func TestEveryBoundaryIsRevisited(t *testing.T) {
	rising := portrait.Portrait{Known: true, Curve: portrait.Curve{{Replicas: 9}, {Time: noon.Add(time.Minute), Replicas: 20}}}
	for want, p := range map[time.Duration]portrait.Portrait{
		time.Minute: rising, 3 * time.Minute: known(3), 5 * time.Minute: stale(9), time.Hour: known(9),
	} {
		policy := compile(t, reactive(1), cron(0, hours(13, 14, 5)))
		policy.Window = 3 * time.Minute
		if got := policy.Decide(replicas.Observed{Now: noon, Current: 8, Portraits: react(p)}, nil).Revisit.Sub(noon); got != want {
			t.Errorf("%+v is revisited after %v, want %v", p, got, want)
		}
	}
}

func TestTwoCronProvidersBothFireOnTime(t *testing.T) {
	policy := compile(t, cron(1, hours(13, 17, 10)), cron(2, hours(14, 15, 99)), cron(0, hours(13, 14, 4)), reactive(9))
	changes, err := policy.Timeline(noon, noon.Add(24*time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for change := range changes {
		got = append(got, fmt.Sprintf("%s %d %s", change.Time.Format("15:04"), change.Replicas, change.Provider))
	}
	if diff := cmp.Diff([]string{"12:00 0 ", "13:00 10 Cron", "14:00 40 Cron", "15:00 10 Cron", "17:00 0 "}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := compile(t, cron(1, hours(13, 25, 10))).Timeline(noon, noon); err == nil || !strings.Contains(err.Error(), `"from-13"`) {
		t.Errorf("a bad rule gave %v", err)
	}
}

package backtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func TestVerdict(t *testing.T) {
	run := func(pods, short float64) Run { return Run{Score: Score{Pods: pods, ShortShare: short}} }
	hpa := func(pods, short float64) *HPARun { return &HPARun{Run: run(pods, short)} }
	for name, test := range map[string]struct {
		bellows        Run
		present, tuned *HPARun
		want           Verdict
		headline       string
	}{
		"cheaper than the tuned HPA":      {run(8, 0.01), hpa(7, 0.2), hpa(10, 0.01), VerdictHelps, "20% fewer pods than"},
		"no HPA keeps the budget":         {run(8, 0.01), hpa(7, 0.2), nil, VerdictHelps, "no HPA setting"},
		"a saving too small to matter":    {run(9.9, 0.01), hpa(15, 0), hpa(10, 0.01), VerdictTunedHPAAsGood, "well-tuned HPA"},
		"the present HPA is already good": {run(12, 0.01), hpa(11, 0.005), hpa(10, 0.01), VerdictNoGain, "would not help"},
		"a little over is not kept":       {run(8, 0.0109), hpa(7, 0.2), hpa(10, 0.01), VerdictHelps, "Bellows runs a little over the 1% risk budget (1.09%)"},
		"nor is it for the HPA":           {run(12, 0.01), hpa(11, 0.012), hpa(10, 0.01), VerdictNoGain, "HPA runs a little over"},
		"cheap because it is short a lot": {run(5, 0.013), hpa(11, 0.005), hpa(10, 0.013), VerdictMissedBudget, "missed the 1%"},
	} {
		t.Run(name, func(t *testing.T) {
			result := Result{Settings: Settings{Risk: 0.01}, Bellows: test.bellows, Present: *test.present, Tuned: test.tuned}
			if got := result.Verdict(); got != test.want || !strings.Contains(result.Headline(), test.headline) {
				t.Errorf("got %s, %q; want %s, with %q", got, result.Headline(), test.want, test.headline)
			}
		})
	}
}

func TestTheReaderIsToldWhatLimitsTheFigures(t *testing.T) {
	demand := minutes(5, 5, 5, 5, 5, gap, 5, 5)
	result := mustBacktest(t, demand, Options{PodCapacity: 1, Startup: new(90 * time.Second), Bounds: replicas.Bounds{Max: 2}})
	text := strings.Join(slices.Concat([]string{result.Headline()}, result.Findings(), result.Notes), "\n")
	for _, want := range []string{
		"missed", "For 3m, demand needed more than the maximum of 2",
		"warm-up is 4m instead of 7d", "Gaps cover 1m", "risk is rough", "start-up time of 1m30s",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

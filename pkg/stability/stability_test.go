package stability

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/gray"
)

func compile(t *testing.T, text string) []Checker {
	t.Helper()
	var specs []kapacity.StabilityChecker
	if err := yaml.UnmarshalStrict([]byte(text), &specs); err != nil {
		t.Fatal(err)
	}
	return Compile(field.NewPath("checkers"), specs)
}

func TestEachOperatorComparesActualWithTarget(t *testing.T) {
	// The actual values are below, at (as a sum would give it) and above the target.
	actuals := []float64{0.2, math.Nextafter(0.3, 1), 0.4}
	for operator, want := range map[string][3]bool{
		"": {false, false, true}, ">": {false, false, true}, ">=": {false, true, true},
		"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	} {
		comparison := compile(t, `[{type: Metrics, metrics: {metrics: [
      {type: External, operator: "`+operator+`", external: {metric: {name: errors}, target: {value: 300m}}}]}}]`)[0].Comparison
		for i, actual := range actuals {
			if got := comparison.Judge(actual); got.Anomaly != want[i] || got.Err != nil {
				t.Errorf("%v %q 0.3 gave %+v", actual, operator, got)
			}
		}
		if comparison.Judge(math.NaN()).Err == nil {
			t.Errorf("NaN %q 0.3 was judged", operator)
		}
	}
}

func TestATypeWithoutItsMemberIsAFlaw(t *testing.T) {
	checkers := compile(t, `[{type: Metrics}, {type: External}, {type: Metrics, metrics: {metrics: [{type: Pods}]}}]`)
	for i, want := range []string{"checkers[0].metrics", "checkers[1].external", "checkers[2].metrics.metrics[0].pods"} {
		if err := checkers[i].Flaw; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want a flaw in %s", err, want)
		}
	}
}

func TestConclude(t *testing.T) {
	const pause, rollback = kapacity.StabilizationPause, kapacity.StabilizationRollback
	checkers := []Checker{{Action: pause, CoolDown: time.Hour}, {Action: rollback, CoolDown: time.Minute}}
	for name, c := range map[string]struct {
		answers []Answer
		want    gray.Finding
	}{
		"all is well":             {[]Answer{{}, {}}, gray.Finding{}},
		"Rollback outranks Pause": {[]Answer{{Anomaly: true, Why: "slow"}, {Anomaly: true, Why: "errors"}}, gray.Finding{Action: rollback, CoolDown: time.Hour, Why: "errors"}},
		"a failure only pauses":   {[]Answer{{}, {Err: errors.New("down")}}, gray.Finding{Action: pause, CoolDown: time.Minute, Why: "a check failed: down"}},
	} {
		if got := Conclude(checkers, c.answers, time.Time{}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

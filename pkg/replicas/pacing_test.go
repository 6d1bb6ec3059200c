package replicas_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func TestARestartDoesNotHoldUpAChangeThatIsUnderWay(t *testing.T) {
	policy := compile(t, reactive(1))
	policy.Window = 5 * time.Minute
	seen := replicas.Observed{Now: noon, Current: 8, Portraits: react(known(2))}
	if got := policy.Decide(seen, nil).Replicas; got != 8 {
		t.Errorf("at rest, a restart lets the count fall to %d", got)
	}
	seen.Heading = new(int32(3))
	if got := policy.Decide(seen, nil).Replicas; got != 3 {
		t.Errorf("on the way to 3, a restart heads for %d", got)
	}
}

func TestAGrayStateInTheWrongDirectionIsOnlyAWarning(t *testing.T) {
	policy := compileFields(t, `spec: {behavior: {scaleUp: {grayStrategy: {grayState: Cutoff}}, scaleDown: {grayStrategy: {grayState: Online}}}}`)
	warnings := strings.Join(policy.Warnings, "\n")
	if policy.Refusal != nil || !strings.Contains(warnings, "scaleUp.grayStrategy.grayState") || !strings.Contains(warnings, "scaleDown.grayStrategy.grayState") {
		t.Errorf("got the refusal %v and the warnings %q", policy.Refusal, warnings)
	}
}

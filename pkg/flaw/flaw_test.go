package flaw_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

func TestAFlawNamesItsFieldAndKeepsItsReasonWhenWrapped(t *testing.T) {
	path := field.NewPath("spec", "crons").Index(1)
	for _, c := range []struct {
		err            error
		reason, prefix string
	}{
		{flaw.Invalid(path, "is %q", "100%d"), "InvalidSpec", `spec.crons[1] is "100%d"`},
		{flaw.Missing(path, "Cron"), "InvalidSpec", "spec.crons[1] must be set when the type is Cron"},
		{flaw.NotAllowed(path, "magic", "asks for magic"), "NotAllowed", "spec.crons[1] asks for magic; the administrator allows that with portrait-generator's --magic"},
		{flaw.Conflict("HPA %s has it", "web"), "Conflict", "HPA web has it"},
		{errors.New("timed out"), "Other", "timed out"},
	} {
		if reason := flaw.Reason(fmt.Errorf("cpu: %w", c.err), "Other"); reason != c.reason || !strings.HasPrefix(c.err.Error(), c.prefix) {
			t.Errorf("got %s: %v, want %s: %s", reason, c.err, c.reason, c.prefix)
		}
	}
}

package replicas_test

import (
	"strings"
	"testing"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

func compileFields(t *testing.T, fields string) replicas.Policy {
	t.Helper()
	return replicas.Compile(read[kapacity.IntelligentHorizontalPodAutoscaler](t, "{"+fields+"}"))
}

func refuses(err error, want string) bool {
	return err != nil && strings.HasPrefix(flaw.Reason(err, "")+" "+err.Error(), want)
}

func TestASpecThatCannotBeObeyedWholeIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{`spec: {scaleTargetRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}, stabilityCheckers: [{type: Metrics}]}`, "InvalidSpec spec.stabilityCheckers"},
		{`spec: {scaleTargetRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}, behavior: {scaleUp: {grayStrategy: {}}}}`, "InvalidSpec spec.behavior"},
		{`spec: {portraitProviders: [` + reactive(1) + `,` + reactive(2) + `]}`, "InvalidSpec spec.portraitProviders[1].dynamic.portraitType"},
		{`spec: {behavior: {replicaProfile: {podSorter: {type: External}}}}`, "InvalidSpec spec.behavior.replicaProfile.podSorter.external"},
		{`metadata: {annotations: {bellows.dev/respect-pdb: "yes"}}`, "InvalidSpec metadata.annotations[bellows.dev/respect-pdb]"},
		{`metadata: {annotations: {bellows.dev/standby-cpu: "1e-999999999"}}`, "InvalidSpec metadata.annotations[bellows.dev/standby-cpu]"},
		{`spec: {portraitProviders: [{type: Dynamic, dynamic: {portraitType: Ours}}, {type: Dynamic, dynamic: {portraitType: ours}}]}`,
			"InvalidSpec spec.portraitProviders[1].dynamic.portraitType"},
		{`metadata: {annotations: {bellows.dev/misspelled: "true"}}`, "InvalidSpec metadata.annotations[bellows.dev/misspelled]"},
		{`metadata: {annotations: {bellows.dev/scale-down-window: "300"}}`, "InvalidSpec metadata.annotations[bellows.dev/scale-down-window]"},
		{`metadata: {annotations: {bellows.dev/scale-down-window: -1m}}`, "InvalidSpec metadata.annotations[bellows.dev/scale-down-window]"},
	} {
		if err := compileFields(t, c[0]).Refusal; !refuses(err, c[1]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestAProfileThatCannotBeObeyedWholeIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{`spec: {behavior: {podTrafficController: {type: External}}}`, "InvalidSpec spec.behavior.podTrafficController.external"},
		{`spec: {behavior: {podSorter: {type: External}}}`, "InvalidSpec spec.behavior.podSorter.external"},
		{`spec: {scaleTargetRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}}`, "InvalidSpec spec.scaleTargetRef"},
		{`metadata: {annotations: {bellows.dev/standby-cpu: "0"}}`, "InvalidSpec metadata.annotations[bellows.dev/standby-cpu]"},
		{`metadata: {annotations: {bellows.dev/standby-cpu: little}}`, "InvalidSpec metadata.annotations[bellows.dev/standby-cpu]"},
		{`metadata: {annotations: {bellows.dev/scale-down-window: 1m}}`, "InvalidSpec metadata.annotations[bellows.dev/scale-down-window]"},
	} {
		if err := replicas.CheckProfile(read[kapacity.ReplicaProfile](t, c[0])); !refuses(err, c[1]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[1])
		}
	}
	if err := replicas.CheckProfile(read[kapacity.ReplicaProfile](t, `{spec: {onlineReplicas: 3, cutoffReplicas: 1, standbyReplicas: 1},
		metadata: {annotations: {bellows.dev/standby-cpu: 50m, bellows.dev/respect-pdb: "true", bellows.dev/gray: "{}"}}}`)); err != nil {
		t.Error(err)
	}
}

func TestHarmlessFlawsOnlyWarn(t *testing.T) {
	policy := compileFields(t, `spec: {minReplicas: 9, maxReplicas: 4, scaleMode: Preview, portraitProviders: [`+cron(1, hours(8, 18, 1), hours(8, 9, 1))+`]}`)
	if policy.Refusal != nil || len(policy.Warnings) != 2 || !policy.Preview || policy.Window != 5*time.Minute {
		t.Errorf("got %+v", policy)
	}
	if got := policy.Decide(replicas.Observed{Now: noon}, nil).Replicas; got != 4 {
		t.Errorf("got %d, want the maximum to beat the minimum", got)
	}
}

func TestADisabledDirectionIsNotTaken(t *testing.T) {
	for behavior, want := range map[string][2]int32{
		``:                            {5, 5},
		`scaleUp: {disabled: true}`:   {3, 5},
		`scaleDown: {disabled: true}`: {5, 8},
		`scaleUp: {disabled: true}, scaleDown: {disabled: true}`: {3, 8},
	} {
		policy := compileFields(t, `spec: {maxReplicas: 40, behavior: {`+behavior+`}, portraitProviders: [`+static(1, 5)+`]}`)
		for i, current := range []int32{3, 8} {
			d := policy.Decide(replicas.Observed{Now: noon, Current: current}, nil)
			if d.Online != 5 || d.Replicas != want[i] || strings.Contains(d.Active.Message, "disabled") != (want[i] != 5) {
				t.Errorf("%q from %d: got %d online, %d replicas: %s", behavior, current, d.Online, d.Replicas, d.Active.Message)
			}
		}
	}
}

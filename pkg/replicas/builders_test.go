package replicas_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

const cpu = `{type: Resource, resource: {name: cpu, target: {averageUtilization: 50}}}`

func static(priority, replicas int) string {
	return fmt.Sprintf(`{type: Static, priority: %d, static: {replicas: %d}}`, priority, replicas)
}

func cron(priority int, rules ...string) string {
	return fmt.Sprintf(`{type: Cron, priority: %d, cron: {crons: [%s]}}`, priority, strings.Join(rules, ","))
}

// hours is a rule that is open daily from one hour to another.
func hours(from, to, replicas int) string {
	return fmt.Sprintf(`{name: from-%d, start: "0 %[1]d * * *", end: "0 %d * * *", replicas: %d}`, from, to, replicas)
}

func reactive(priority int) string {
	return fmt.Sprintf(`{type: Dynamic, priority: %d, dynamic: {portraitType: Reactive, algorithm: {type: KubeHPA}, metrics: [%s]}}`, priority, cpu)
}

func predictive(priority int) string {
	return fmt.Sprintf(`{type: Dynamic, priority: %d, dynamic: {portraitType: Predictive, algorithm: {type: Forecast}, metrics: [%s]}}`, priority, cpu)
}

func read[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// compile returns a policy of 2 to 40 replicas, without a scale-down window.
func compile(t *testing.T, providers ...string) replicas.Policy {
	t.Helper()
	return replicas.Compile(read[kapacity.IntelligentHorizontalPodAutoscaler](t, fmt.Sprintf(
		`{metadata: {annotations: {%s: 0s}}, spec: {minReplicas: 2, maxReplicas: 40, portraitProviders: [%s]}}`,
		replicas.WindowAnnotation, strings.Join(providers, ","))))
}

func known(count int32) portrait.Portrait {
	return portrait.Portrait{Known: true, Curve: portrait.Curve{{Replicas: count}}}
}

func stale(count int32) portrait.Portrait {
	return known(count).Stale(noon, 5*time.Minute, "HTTP 503")
}

func react(p portrait.Portrait) replicas.Portraits {
	return replicas.Portraits{kapacity.PortraitReactive: p}
}

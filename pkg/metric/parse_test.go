package metric_test

import (
	"strings"
	"testing"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/metric/metrictest"
)

func TestEachKindOfMetricTakesItsTarget(t *testing.T) {
	const ingress = `metric: {name: hits}, describedObject: {kind: Ingress, name: front}`
	for spec, want := range map[string]string{
		`{type: Resource, resource: {name: cpu, target: {averageUtilization: 80}}}`:                                 "cpu at 80% of requests",
		`{type: Resource, resource: {name: cpu, target: {averageUtilization: 80, averageValue: 250m}}}`:             "cpu at 0.25 cores a pod",
		`{type: ContainerResource, containerResource: {name: memory, container: app, target: {averageValue: 1Gi}}}`: "memory of container app at 1024Mi a pod",
		`{type: Pods, pods: {metric: {name: rps}, target: {averageValue: 1k}}}`:                                     "rps at 1000 a pod",
		`{type: Object, object: {` + ingress + `, target: {type: Value, value: 5, averageValue: 7}}}`:               "hits of Ingress front at 5",
		`{type: Object, object: {` + ingress + `, target: {type: AverageValue, value: 5, averageValue: 7}}}`:        "hits of Ingress front at 7 a pod",
		`{type: External, external: {metric: {name: lag}, target: {value: 5, averageValue: 7}}}`:                    "lag at 7 a pod",
		`{type: External, external: {metric: {name: lag, selector: {matchLabels: {q: a}}}, target: {value: 5}}}`:    "lag{q=a} at 5",
	} {
		m, err := metrictest.Parse(spec)
		if err != nil {
			t.Fatalf("%s: %v", spec, err)
		}
		if got := m.String() + " at " + m.Format(m.Target); got != want {
			t.Errorf("%s is %s, want %s", spec, got, want)
		}
	}
}

func TestAFlawedMetricNamesItsField(t *testing.T) {
	for spec, field := range map[string]string{
		`{type: Resource}`:          "resource",
		`{type: ContainerResource}`: "containerResource",
		`{type: Pods}`:              "pods",
		`{type: Object}`:            "object",
		`{type: External}`:          "external",
		`{type: Weather}`:           "type",
		`{type: Resource, resource: {name: gpu, target: {averageValue: 1}}}`:                       "resource.name",
		`{type: Resource, resource: {name: cpu, target: {type: NA}}}`:                              "resource.target.averageUtilization",
		`{type: Resource, resource: {name: cpu, target: {averageUtilization: 0}}}`:                 "resource.target.averageUtilization",
		`{type: ContainerResource, containerResource: {name: cpu, target: {averageValue: 1}}}`:     "containerResource.container",
		`{type: Pods, pods: {metric: {name: rps}, target: {value: 1}}}`:                            "pods.target.averageValue",
		`{type: Pods, pods: {metric: {name: rps}, target: {averageValue: 0}}}`:                     "pods.target.averageValue",
		`{type: Pods, pods: {metric: {name: rps}, target: {averageValue: -1}}}`:                    "pods.target.averageValue",
		`{type: Pods, pods: {metric: {name: rps}, target: {averageValue: "1e400"}}}`:               "pods.target.averageValue",
		`{type: External, external: {metric: {name: ../bank/lag}, target: {value: 1}}}`:            "external.metric.name",
		`{type: External, external: {metric: {name: ..}, target: {value: 1}}}`:                     "external.metric.name",
		`{type: External, external: {metric: {name: lag, selector: {matchLabels: {q: 'a"}'}}}}}`:   "external.metric.selector",
		`{type: Object, object: {metric: {name: hits}, describedObject: {kind: Pod, name: "*"}}}`:  "object.describedObject",
		`{type: Object, object: {metric: {name: hits}, describedObject: {kind: Pod, name: cart}}}`: "object.target.type",
	} {
		_, err := metrictest.Parse(spec)
		if flaw.Reason(err, "") != "InvalidSpec" || !strings.HasPrefix(err.Error(), "metric."+field+" ") {
			t.Errorf("%s: got %v, want a flaw in %s", spec, err, field)
		}
	}
}

func TestTheSameFlawAlwaysHasTheSameWords(t *testing.T) {
	for range 30 {
		_, err := metrictest.Parse(`{type: External, external: {metric: {name: lag, selector: {matchLabels: {a: "1 1", b: "2 2", c: "3 3"}}}}}`)
		if err == nil || !strings.Contains(err.Error(), "1 1") {
			t.Fatalf("got %v, want it to name the first label", err)
		}
	}
}

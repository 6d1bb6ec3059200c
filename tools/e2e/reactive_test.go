package e2e

import (
	"math"
	"strings"
	"testing"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

// testMetricTypes has each of the five types ask for four pods where there are two.
func testMetricTypes(tt *testing.T, cluster *localcluster.Cluster) {
	t := newTenant(tt, cluster)
	metrics := map[string]string{
		"resource":  cpu(50),
		"container": "{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: AverageValue, averageValue: 500m}}}",
		"memory":    "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 32Mi}}}",
		"pods":      "{type: Pods, pods: {metric: {name: sessions}, target: {type: AverageValue, averageValue: 10}}}",
		"object": `{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: front},
      metric: {name: hits}, target: {type: Value, value: 100}}}`,
		"external": `{type: External, external: {metric: {name: backlog, selector: {matchLabels: {queue: orders}}},
      target: {type: AverageValue, averageValue: 10}}}`,
	}
	t.setLoad("resource", 1.9)
	t.setLoad("container", 1.9)
	t.setGauge("hits", 200, "service", "front")
	t.setGauge("hits", 900, "service", "back")
	t.setGauge("backlog", 25, "queue", "orders", "shard", "a")
	t.setGauge("backlog", 15, "queue", "orders", "shard", "b")
	t.setGauge("backlog", 900, "queue", "mail")

	var asked []check
	for name, metric := range metrics {
		// In Preview the pods stay as they are, and so does what each of them reports.
		t.apply(deployment(name, 2), scaler(name, reactive(metric)).with("scaleMode: Preview"))
		asked = append(asked, t.active(name, "Dynamic-Reactive asks for 4:"))
	}
	t.eventually(t.ready("pods", 2))
	for _, pod := range t.podNames("pods") {
		t.setGauge("sessions", 20, "pod", pod)
	}
	t.eventually(asked...)
}

func TestEveryMetricTypeWithTheDefaultSources(t *testing.T) {
	t.Parallel()
	testMetricTypes(t, shared)
}

func TestReplicasFollowTheLoadBothWays(tt *testing.T) {
	t := parallelTenant(tt)
	t.setLoad("web", 3)
	t.apply(deployment("web", 1), scaler("web", reactive(cpu(50))))
	t.eventually(t.ready("web", 6), t.active("web", "cpu at 50% of requests"), t.field(portraits, "web-reactive", "status.portraitData.static.replicas", 6))
	t.setLoad("web", 1)
	t.eventually(t.replicas("web", 2))
}

func TestScaleInWaitsForTheWindow(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("queue", 1)
	ihpa := scaler("web", reactive(external("queue", "1")))
	t.apply(deployment("web", 4), ihpa.annotated(""))
	t.eventually(t.active("web", "1 would do", "scale-down window"))
	t.throughout(aWhile, t.replicas("web", 4))

	t.apply(deployment("brief", 4), scaler("brief", reactive(external("queue", "1"))).annotated("bellows.dev/scale-down-window: 6s"))
	t.eventually(t.replicas("brief", 1))
}

func TestMissingValuesHoldAndARealZeroDoesNot(tt *testing.T) {
	t := parallelTenant(tt)
	t.apply(deployment("web", 4), scaler("web", static(0, 1), reactive(external("queue", "1"))).within(2, 40))
	t.eventually(t.unknown("web", "no current value"), t.replicas("web", 4))
	for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1} {
		t.setGauge("queue", 4)
		t.eventually(t.active("web"))
		t.setGauge("queue", value)
		t.eventually(t.unknown("web", "NaN"), t.replicas("web", 4), t.event(kapacity.KindIHPA, "Warning", kapacity.ReasonFailedFetchPortraitValue, "NaN"))
	}
	t.throughout(aWhile, t.replicas("web", 4))
	t.setGauge("queue", 0)
	t.eventually(t.replicas("web", 2), t.active("web"))
}

func TestAHealthyMetricRaisesButDoesNotLowerBesideAMissingOne(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("queue", 5)
	t.apply(deployment("web", 3), scaler("web", reactive(external("queue", "1"), external("absent", "1"))))
	t.eventually(t.replicas("web", 5), t.unknown("web", "absent"))
	t.setGauge("queue", 1)
	t.eventually(t.has(portraits, "web-reactive", "status.portraitData.expireTime"))
	t.throughout(aWhile, t.replicas("web", 5))
}

func TestHugeReadingsGiveTheMaximum(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("long", 5e9)
	t.setGauge("absurd", 1e300)
	for _, name := range []string{"long", "absurd"} {
		t.apply(deployment(name, 2), scaler(name, reactive(external(name, "0.5"))).within(1, 3))
		t.eventually(t.replicas(name, 3), t.field(ihpas, name, "status.currentPortraitValue.replicas", math.MaxInt32))
	}
}

func TestATenantReadsOnlyItsOwnAndTheSharedSeries(tt *testing.T) {
	t := parallelTenant(tt)
	elsewhere := map[string]string{"namespace": "elsewhere"}
	t.cluster.Nodes.SetGauge("private_queue_length", elsewhere, 3)
	t.cluster.Nodes.SetGauge(sharedMetric, elsewhere, 3)
	reaching := "{type: External, external: {metric: {name: private_queue_length, selector: {matchLabels: {namespace: elsewhere}}}, target: {type: AverageValue, averageValue: 1}}}"
	t.apply(deployment("open", 1), scaler("open", reactive(external(sharedMetric, "1"))))
	t.eventually(t.replicas("open", 3))
	t.apply(deployment("closed", 1), scaler("closed", reactive(reaching)))
	t.eventually(t.unknown("closed", "no current value"), t.replicas("closed", 1))
}

func TestAContainerWithoutARequestIsNamed(tt *testing.T) {
	t := parallelTenant(tt)
	t.setLoad("web", 2)
	t.apply(strings.Replace(deployment("web", 2), "containers: [", "containers: [{name: proxy, image: proxy}, ", 1), scaler("web", reactive(cpu(50))))
	t.eventually(t.unknown("web", "container proxy of pod web-", "no cpu request"), t.replicas("web", 2))
	t.apply(scaler("web", reactive("{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}")))
	t.eventually(t.active("web", "cpu of container app"))
}

func TestARolloutAloneChangesNoCount(tt *testing.T) {
	t := parallelTenant(tt)
	t.setLoad("web", 1.92)
	t.apply(deployment("web", 4))
	t.eventually(t.ready("web", 4))
	t.apply(scaler("web", reactive(cpu(50))))
	t.eventually(t.active("web", "asks for 4"))

	t.patch(deployments, "web", `{"spec":{"template":{"metadata":{"annotations":{"standin.bellows.dev/startup":"3s"}}}}}`)
	t.eventually(t.field(deployments, "web", "status.observedGeneration", 2), t.field(deployments, "web", "status.updatedReplicas", 4),
		t.field(deployments, "web", "status.replicas", 4), t.ready("web", 4))
	// Any scaling would have made a third generation.
	t.throughout(aWhile, t.field(deployments, "web", "metadata.generation", 2))
}

func TestPodsThatTakeNoTrafficAreLeftOut(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("latency", 5)
	t.apply(parkable("Deployment", 5), profile("parking", "web", "onlineReplicas: 3, cutoffReplicas: 2"))
	t.eventually(t.labelledAs(3, 2, 0))
	t.apply(scaler("web", reactive("{type: External, external: {metric: {name: latency}, target: {type: Value, value: 5}}}")).with("scaleMode: Preview"))
	t.eventually(t.field(portraits, "web-reactive", "status.portraitData.static.replicas", 3))
}

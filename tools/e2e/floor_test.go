package e2e

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

var hpas = schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"}

func stockHPA(least, most int) string {
	return fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: stock}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d}`, least, most)
}

func floorSetter(name string, providers ...string) ihpa {
	i := scaler(name, providers...)
	i.target = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: stock}"
	return i
}

func (t tenant) floor(want int) check { return t.field(hpas, "stock", "spec.minReplicas", want) }

func TestIHPAsRaiseAnHPAsFloorAndGiveItBack(tt *testing.T) {
	t := parallelTenant(tt)
	t.apply(deployment("web", 2), stockHPA(2, 6), floorSetter("sale", cron(1, openNow(4))), floorSetter("trial", static(0, 6)).with("scaleMode: Preview"))
	t.eventually(t.floor(4), t.active("sale", "raised from 2 to 4"), t.active("trial"), t.replicas("web", 4), t.gone(profiles, "sale"))

	t.apply(floorSetter("launch", static(0, 9)), floorSetter("refused", static(0, 1)).annotated("bellows.dev/misspelled: x"))
	t.eventually(t.floor(6), t.active("launch", "HPA's maxReplicas"))
	t.delete(ihpas, "launch")
	t.eventually(t.floor(4))

	t.apply(floorSetter("sale", cron(1, closedNow(4))).with("paused: true"))
	t.eventually(t.says("sale", kapacity.ReasonScalingPaused), t.floor(4))
	t.apply(floorSetter("sale", cron(1, closedNow(4))))
	t.eventually(t.floor(2), t.says("sale", kapacity.ReasonNoValidPortraitValue, "its own minReplicas"))

	t.apply(floorSetter("sale", cron(1, openNow(5))))
	t.eventually(t.floor(5))
	t.apply(stockHPA(3, 6)) // Its owner chooses a new floor meanwhile.
	t.eventually(t.floor(5), t.active("sale", "raised from 3 to 5"))
	t.delete(ihpas, "sale")
	t.eventually(t.floor(3), t.field(hpas, "stock", "metadata.annotations", nil))
}

func TestAFloorFollowsTheHPAsWorkloadAndHoldsWithoutData(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("queue", 3)
	t.apply(floorSetter("web", reactive(external("queue", "1"))))
	t.eventually(t.says("web", kapacity.ReasonFailedGetScale, "does not exist"))
	t.apply(deployment("web", 1), stockHPA(1, 6))
	t.eventually(t.floor(3), t.field(portraits, "web-reactive", "spec.scaleTargetRef.kind", "Deployment"))

	t.cluster.Nodes.DeleteGauge("queue", t.labels())
	t.eventually(t.unknown("web"))
	t.throughout(aWhile, t.floor(3))
}

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

const byOracle = "portraitType: My-Type, externalGeneratorName: oracle, algorithm: {type: Theirs}"

func dynamicProvider(fields string) string {
	return "{type: Dynamic, priority: 5, dynamic: {" + fields + "}}"
}

func lonePortrait(name, fields string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling.kapacitystack.io/v1alpha1, kind: HorizontalPortrait, metadata: {name: %s},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, %s}}`, name, fields)
}

func (t tenant) generated(portrait, reason string, words ...string) check {
	return t.condition(portraits, portrait, string(kapacity.PortraitGenerated), reason, words...)
}

// streamed checks the state of a portrait as a replica of portrait-generator has it, and its first count if one is given.
func (t tenant) streamed(generator localcluster.Service, name string, state portraitv1.PortraitState, replicas ...int32) check {
	api := portraitv1.NewPortraitServiceClient(t.dial(generator.GRPCAddr()))
	return func() error {
		response, err := api.GetPortrait(t.Context(), &portraitv1.GetPortraitRequest{Namespace: t.namespace, Name: name})
		p := response.GetPortrait()
		otherCount := len(replicas) > 0 && (len(p.GetPoints()) == 0 || p.GetPoints()[0].GetReplicas() != replicas[0])
		if err == nil && (p.GetState() != state || otherCount) {
			err = fmt.Errorf("portrait %s is %v, want %v %v", name, p, state, replicas)
		}
		return err
	}
}

func TestABurstRaisesTheCountAndThenLetsItFall(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("queue", 1)
	t.apply(deployment("web", 3), scaler("web", static(0, 2), dynamicProvider(`portraitType: Burst, metrics: [`+external("queue", "1")+`],
    algorithm: {type: KubeHPA, kubeHPA: {syncPeriod: 1s}, config: {hold: 4s}}`)))
	t.eventually(t.replicas("web", 2), t.active("web"), t.streamed(sharedGenerator(), "web-burst", portraitv1.PortraitState_PORTRAIT_STATE_INACTIVE),
		t.generated("web-burst", kapacity.ReasonSucceededGeneratePortrait, "no burst"))
	t.setGauge("queue", 3)
	t.eventually(t.event(kapacity.KindIHPA, "Normal", kapacity.ReasonUpdateScale, "Dynamic-Burst asks for 4"))
	t.setGauge("queue", 1)
	t.eventually(t.replicas("web", 2), t.active("web", "Static asks for 2"))
}

func TestAGeneratorThatWritesTheStatusScalesTheWorkload(tt *testing.T) {
	t := parallelTenant(tt)
	t.apply(deployment("web", 2), scaler("web", static(0, 1), dynamicProvider(byOracle)).within(0, 5))
	t.eventually(t.unknown("web", `"oracle" has published nothing`), t.replicas("web", 2))
	write := func(data string, args ...any) {
		t.patch(portraits, "web-my-type", `{"status":{"portraitData":`+fmt.Sprintf(data, args...)+`}}`, "status")
	}

	write(`{"type":"Static"}`)
	t.eventually(t.unknown("web", "status.portraitData.static"), t.event(kapacity.KindHorizontalPortrait, "Warning", kapacity.ReasonFailedGeneratePortrait, "static"))
	write(`{"type":"Static","static":{"replicas":3},"expireTime":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	t.eventually(t.replicas("web", 3))
	write(`{"expireTime":%q}`, time.Now().Add(2*time.Second).Format(time.RFC3339))
	t.eventually(t.unknown("web", "expired"), t.replicas("web", 3), t.streamed(sharedGenerator(), "web-my-type", portraitv1.PortraitState_PORTRAIT_STATE_UNKNOWN))

	write(`{"type":"Cron","expireTime":null,"cron":{"crons":[{"name":"later","start":"0 %d * * *","end":"30 %[1]d * * *","replicas":4}]}}`, (time.Now().UTC().Hour()+2)%24)
	t.eventually(t.replicas("web", 1), t.active("web", "Static asks for 1"))
	write(`{"type":"TimeSeries","timeSeries":{"timeSeries":[{"timestamp":%d,"replicas":0}]}}`, time.Now().Add(3*time.Second).Unix())
	t.eventually(t.replicas("web", 0), t.active("web", "Dynamic-My-Type asks for 0"), t.field(portraits, "web-my-type", "status.conditions", nil))

	t.apply(scaler("web", static(0, 1)))
	t.eventually(t.gone(portraits, "web-my-type"))
}

func TestAGeneratorThatPublishesScalesTheWorkload(tt *testing.T) {
	t := parallelTenant(tt)
	t.apply(deployment("web", 1), scaler("web", dynamicProvider(byOracle)))
	t.eventually(t.unknown("web", "published nothing"))
	type request = portraitv1.PublishPortraitRequest
	api := portraitv1.NewPortraitServiceClient(t.dial(sharedGenerator().GRPCAddr()))
	publish := func(edit func(*request)) error {
		r := &request{Namespace: t.namespace, Name: "web-my-type", Generator: "oracle", Generation: 1, Data: &portraitv1.PublishPortraitRequest_Replicas{Replicas: 2}}
		edit(r)
		_, err := api.PublishPortrait(t.Context(), r)
		return err
	}
	series := func(points ...*portraitv1.Point) func(*request) {
		return func(r *request) {
			r.Data = &portraitv1.PublishPortraitRequest_TimeSeries_{TimeSeries: &portraitv1.PublishPortraitRequest_TimeSeries{Points: points}}
		}
	}
	t.wantCode(publish(func(r *request) { r.Data = nil }), codes.InvalidArgument, "data")
	t.wantCode(publish(series(&portraitv1.Point{})), codes.InvalidArgument, "without a time")
	t.wantCode(publish(func(r *request) { r.ExpireTime = timestamppb.New(time.Now().Add(-time.Hour)) }), codes.InvalidArgument, "expire_time")
	t.wantCode(publish(func(r *request) { r.Name = "absent" }), codes.NotFound)
	t.wantCode(publish(func(r *request) { r.Generator = "another" }), codes.FailedPrecondition, "externalGeneratorName")
	t.wantCode(publish(func(r *request) { r.Generation = 7 }), codes.FailedPrecondition, "generation 1")

	must(tt, publish(func(*request) {}))
	must(tt, t.field(portraits, "web-my-type", "status.portraitData.static.replicas", 2)())
	t.eventually(t.replicas("web", 2))
	must(tt, publish(series(&portraitv1.Point{Time: timestamppb.Now(), Replicas: 3})))
	t.eventually(t.replicas("web", 3), t.active("web", `published by generator "oracle"`))
}

func TestAPortraitThatIsHandedToAGeneratorIsNoLongerWritten(tt *testing.T) {
	t := parallelTenant(tt)
	t.setGauge("queue", 2)
	t.apply(deployment("web", 1), lonePortrait("web", "portraitType: Reactive, algorithm: {type: KubeHPA, kubeHPA: {syncPeriod: 1s}}, metrics: ["+external("queue", "1")+"]"))
	t.eventually(t.generated("web", kapacity.ReasonSucceededGeneratePortrait, "Asks for 2"))
	t.patch(portraits, "web", `{"spec":{"externalGeneratorName":"oracle"}}`)
	t.patch(portraits, "web", `{"status":{"portraitData":{"static":{"replicas":9}}}}`, "status")
	t.eventually(t.streamed(sharedGenerator(), "web", portraitv1.PortraitState_PORTRAIT_STATE_KNOWN, 9))
	t.throughout(aWhile, t.field(portraits, "web", "status.portraitData.static.replicas", 9), t.replicas("web", 1))
}

func TestAnAlgorithmPluginChangesADecisionAndABadOneOnlyItsOwn(tt *testing.T) {
	t := parallelTenant(tt)
	var checks []check
	for name, words := range map[string]string{"hanging": "did not answer", "nonsense": "no points", "Absent": "--plugin", "example": ""} {
		workload := strings.ToLower(name)
		t.apply(deployment(workload, 2), scaler(workload, static(0, 1), dynamicProvider("portraitType: Partitions, algorithm: {type: "+name+", config: {partitions: 3}}")))
		if words != "" {
			checks = append(checks, t.unknown(workload, name, words), t.replicas(workload, 2))
		}
	}
	t.eventually(append(checks, t.replicas("example", 3), t.active("example", "one pod for each partition"),
		t.generated("absent-partitions", kapacity.ReasonFailedGetPortraitGenerator))...)
}

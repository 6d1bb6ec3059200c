package metric_test

import (
	"math"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/metric/metrictest"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
)

func TestCapacityCountsTheContainersThatCarryTheLoad(t *testing.T) {
	wholePod := func(pod *corev1.Pod) {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("6")}}
	}
	for name, c := range map[string]struct {
		metric  metric.Metric
		option  podtest.Option
		want    float64
		problem string
	}{
		"a second container counts":                 {metric: metrictest.CPU, option: podtest.Container("proxy", "3"), want: 2},
		"a native sidecar counts":                   {metric: metrictest.CPU, option: podtest.InitContainer("proxy", "3", true), want: 2},
		"an init container does not":                {metric: metrictest.CPU, option: podtest.InitContainer("migrate", "", false), want: 0.5},
		"the pod's own request comes first":         {metric: metrictest.CPU, option: wholePod, want: 3},
		"but not for one container":                 {metric: metrictest.AppCPU, option: wholePod, want: 0.5},
		"an average needs no request":               {metric: metrictest.Memory, option: podtest.Requesting(""), want: 512 << 20},
		"one container needs no other's request":    {metric: metrictest.AppCPU, option: podtest.Container("proxy", ""), want: 0.5},
		"a container without a request is named":    {metric: metrictest.CPU, option: podtest.Container("proxy", ""), problem: "container proxy of pod web has no cpu request"},
		"a request of zero is never divided by":     {metric: metrictest.CPU, option: podtest.Requesting("0"), problem: "requests no cpu"},
		"a pod that lacks the container is refused": {metric: metrictest.AppCPU, option: func(p *corev1.Pod) { p.Spec.Containers[0].Name = "main" }, problem: "no container app"},
	} {
		got, err := c.metric.Capacity(podtest.New("web", c.option))
		if got != c.want || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: got %v, %v; want %v, %q", name, got, err, c.want, c.problem)
		}
	}
}

func TestAPartOfAPodsUseIsNoValue(t *testing.T) {
	pod := podtest.New("web", podtest.Container("proxy", "1"))
	if use, ok := metrictest.CPU.PodUse(pod, map[string]float64{"app": 0.5, "proxy": 0.25, "debugger": 4}); !ok || use != 0.75 {
		t.Errorf("the pod uses %v, %v; want 0.75", use, ok)
	}
	for _, uses := range []map[string]float64{nil, {"app": 1}, {"app": 1, "proxy": math.NaN()}, {"app": 1, "proxy": math.Inf(1)}, {"app": 1, "proxy": -1}} {
		if use, ok := metrictest.CPU.PodUse(pod, uses); ok {
			t.Errorf("%v was read as %v", uses, use)
		}
	}
}

package kubehpa_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/kubehpa"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/metric/metrictest"
	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
)

const (
	mi       = 1 << 20
	noSample = -12345
)

var (
	cpu     = metrictest.CPU
	rps     = metrictest.Pods("rps")
	queue   = metrictest.External("queue", "")
	latency = metrictest.Object("latency", "v1", "Service", "web")
	cutoff  = podtest.Label(kapacity.PodStateLabel, "Cutoff")
)

// A batch is pods that are alike.
type batch struct {
	count   int
	value   float64
	options []podtest.Option
}

func at(count int, value float64, options ...podtest.Option) batch {
	return batch{count, value, options}
}

func justReady(pod *corev1.Pod) {
	podtest.Aged(time.Minute)(pod)
	podtest.Ready(true, 10*time.Second)(pod)
}

// propose uses total for an Object or External metric, and otherwise the batches' values.
func propose(m metric.Metric, replicas int32, total float64, batches ...batch) (int32, error) {
	var all []*corev1.Pod
	samples := map[string]metric.Sample{}
	for _, b := range batches {
		for range b.count {
			pod := podtest.New(fmt.Sprint("web-", len(all)), b.options...)
			if all = append(all, pod); b.value != noSample {
				samples[pod.Name] = metric.Sample{Value: b.value, Since: podtest.Now.Add(-30 * time.Second)}
			}
		}
	}
	if !m.IsPerPod() {
		proposal, err := kubehpa.Defaults.FromTotal(m, pods.Online(replicas, all), total)
		return proposal.Replicas, err
	}
	proposal, err := kubehpa.Defaults.FromPods(m, pods.Online(replicas, all), samples, podtest.Now)
	return proposal.Replicas, err
}

func TestProposalsFromPods(t *testing.T) {
	for name, c := range map[string]struct {
		metric         metric.Metric
		replicas, want int32
		pods           []batch
	}{
		"grows with the ratio":                        {cpu, 4, 8, []batch{at(4, 0.9)}},
		"shrinks with the ratio":                      {cpu, 10, 4, []batch{at(10, 0.2)}},
		"holds at the edge of the tolerance":          {cpu, 20, 20, []batch{at(20, 0.55)}},
		"moves just beyond it":                        {cpu, 20, 23, []batch{at(20, 0.56)}},
		"keeps one pod when idle":                     {cpu, 4, 1, []batch{at(4, 0)}},
		"asks for a pod when there is none":           {cpu, 0, 1, nil},
		"weighs pods by their requests":               {cpu, 2, 2, []batch{at(1, 1), at(1, 1, podtest.Requesting("3"))}},
		"holds beside an unready surge pod":           {cpu, 4, 4, []batch{at(4, 0.48), at(1, noSample, podtest.Starting)}},
		"waits for pending pods":                      {cpu, 4, 4, []batch{at(2, 0.9), at(2, noSample, podtest.Pending)}},
		"grows if pending pods will not be enough":    {cpu, 4, 8, []batch{at(2, 2), at(2, noSample, podtest.Pending)}},
		"takes unmeasured pods as busy going down":    {cpu, 10, 5, []batch{at(8, 0.05), at(2, noSample)}},
		"takes unmeasured pods as idle going up":      {cpu, 4, 4, []batch{at(2, 0.9), at(2, noSample)}},
		"takes NaN as unmeasured":                     {rps, 4, 4, []batch{at(1, 7), at(3, math.NaN())}},
		"ignores the CPU of a start":                  {cpu, 4, 4, []batch{at(4, 0.5), at(1, 3, podtest.Starting)}},
		"ignores a sample that reaches into a start":  {cpu, 4, 4, []batch{at(3, 0.5), at(1, 3, justReady)}},
		"ignores the memory of a start":               {metrictest.Memory, 4, 4, []batch{at(4, 500*mi), at(1, 2000*mi, podtest.Starting)}},
		"counts a pod that load has made unready":     {cpu, 2, 4, []batch{at(1, 0.5), at(1, 1.5, podtest.Ready(false, time.Minute))}},
		"ignores terminating pods":                    {cpu, 4, 4, []batch{at(4, 0.5), at(4, 3, podtest.Terminating)}},
		"ignores pods that are cut off":               {cpu, 10, 6, []batch{at(6, 0.5), at(4, 0, cutoff)}},
		"holds memory while a pod is being replaced":  {metrictest.Memory, 4, 4, []batch{at(3, 440*mi), at(1, noSample, podtest.Pending)}},
		"holds while surge pods share the load":       {rps, 10, 10, []batch{at(13, 100.0/13)}},
		"follows one container beside an unsized one": {metrictest.AppCPU, 2, 4, []batch{at(2, 0.5, podtest.Requesting("500m"), podtest.Container("proxy", ""))}},
		"saturates": {rps, 2, math.MaxInt32, []batch{at(2, math.MaxFloat64)}},
	} {
		if got, err := propose(c.metric, c.replicas, 0, c.pods...); err != nil || got != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func TestProposalsFromATotal(t *testing.T) {
	half := metrictest.Must(`{type: External, external: {metric: {name: queue}, target: {averageValue: 500m}}}`)
	whole := metrictest.Must(`{type: External, external: {metric: {name: queue}, target: {value: 10}}}`)
	for name, c := range map[string]struct {
		metric         metric.Metric
		total          float64
		replicas, want int32
		pods           []batch
	}{
		"an average needs no pods":            {queue, 95, 4, 10, nil},
		"an average has a tolerance":          {queue, 43, 4, 4, nil},
		"an average starts from zero":         {queue, 25, 0, 3, nil},
		"a value multiplies the ready pods":   {latency, 20, 4, 8, []batch{at(4, 0)}},
		"a value shrinks them":                {latency, 5, 4, 2, []batch{at(4, 0)}},
		"a value waits for starting pods":     {latency, 20, 4, 4, []batch{at(2, 0), at(2, 0, podtest.Starting)}},
		"a value on target omits cutoff pods": {whole, 10, 10, 6, []batch{at(6, 0), at(4, 0, cutoff)}},
		"a long queue does not wrap":          {half, 5e9, 4, math.MaxInt32, nil},
		"nor does an absurd one":              {half, 1e300, 4, math.MaxInt32, nil},
	} {
		if got, err := propose(c.metric, c.replicas, c.total, c.pods...); err != nil || got != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, err, c.want)
		}
	}
}

func TestMissingDataProposesNothing(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1, noSample} {
		for _, m := range []metric.Metric{cpu, rps, queue, latency} {
			if got, err := propose(m, 12, value, at(12, value)); err == nil {
				t.Errorf("%s at %v proposed %d", m, value, got)
			}
		}
	}
	for _, c := range []struct {
		metric metric.Metric
		pods   batch
		want   error
	}{
		{cpu, at(0, 0), kubehpa.ErrNoReadyPod},
		{rps, at(4, 0, podtest.Starting), kubehpa.ErrNoReadyPod},
		{latency, at(4, 0, podtest.Starting), kubehpa.ErrNoReadyPod},
		{cpu, at(4, noSample), kubehpa.ErrNoSamples},
		{cpu, at(4, 0, justReady), kubehpa.ErrWarmingUp},
	} {
		if got, err := propose(c.metric, 4, 1, c.pods); !errors.Is(err, c.want) {
			t.Errorf("%s: got %d, %v; want %v", c.metric, got, err, c.want)
		}
	}
}

func TestUtilizationHoldsAndNamesAContainerWithoutARequest(t *testing.T) {
	_, err := propose(cpu, 2, 0, at(1, 0.1), at(1, 0.1, podtest.Container("proxy", "")))
	if err == nil || !strings.Contains(err.Error(), "container proxy of pod web-1") {
		t.Errorf("got %v", err)
	}
}

package kubehpa_test

import (
	"errors"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/metric/metrictest"
	"github.com/bellows-autoscaler/bellows/pkg/pods/podtest"
)

func TestMain(m *testing.M) {
	// Every run tries the same cases, unless -rapid.seed says otherwise.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestARolloutAloneNeverChangesTheCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom([]metric.Metric{cpu, metrictest.AppCPU, metrictest.Memory, rps, queue, latency}).Draw(t, "metric")
		replicas := rapid.IntRange(1, 30).Draw(t, "replicas")
		// Any level at which the workload is at rest.
		level := m.Target * rapid.Float64Range(min(0.9, 1-0.99/float64(replicas)), 1.1).Draw(t, "ratio")
		serving := rapid.IntRange(1, 2*replicas).Draw(t, "serving")
		total := level * float64(replicas)
		// Requests move to the pods that serve. Memory does not, nor does a sample that lags.
		if rapid.Bool().Draw(t, "load moves") {
			level = total / float64(serving)
		}
		if m.Name == latency.Name {
			total = level
		}
		extra := rapid.IntRange(0, replicas)
		unscraped := rapid.IntRange(0, serving-1).Draw(t, "unscraped")
		got, err := propose(m, int32(replicas), total,
			at(serving-unscraped, level),
			at(unscraped, noSample, justReady),
			at(extra.Draw(t, "pending"), noSample, podtest.Pending),
			at(extra.Draw(t, "starting"), m.Target*rapid.Float64Range(0, 5).Draw(t, "use at start"), podtest.Starting),
			at(extra.Draw(t, "terminating"), 0, podtest.Terminating))
		if err != nil || got != int32(replicas) {
			t.Fatalf("got %d, %v", got, err)
		}
	})
}

func TestLosingSamplesNeverShrinksFurther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom([]metric.Metric{cpu, metrictest.Memory, rps}).Draw(t, "metric")
		replicas := rapid.IntRange(2, 30).Draw(t, "replicas")
		level := m.Target * rapid.Float64Range(0, 3).Draw(t, "ratio")
		lost := rapid.IntRange(1, replicas-1).Draw(t, "lost")
		complete, completeErr := propose(m, int32(replicas), 0, at(replicas, level))
		partial, err := propose(m, int32(replicas), 0, at(replicas-lost, level), at(lost, noSample))
		if err := errors.Join(completeErr, err); err != nil || partial < min(complete, int32(replicas)) {
			t.Fatalf("all the samples ask for %d, and some for %d (%v)", complete, partial, err)
		}
	})
}

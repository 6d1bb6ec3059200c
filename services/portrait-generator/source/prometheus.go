package source

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/utils/clock"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/prom"
)

// usualScrape is taken for the span of a rate, which Prometheus does not report.
const usualScrape = 30 * time.Second

// Prometheus is a Source that needs no metrics adapter.
type Prometheus struct {
	client  *prom.Client
	queries prom.Queries
	clock   clock.PassiveClock
	uses    shared[map[string]podUse]
	samples shared[map[string]metric.Sample]
}

// NewPrometheus returns a source that asks once for each namespace and metric.
func NewPrometheus(client *prom.Client, queries prom.Queries, clock clock.WithDelayedExecution) *Prometheus {
	p := &Prometheus{client: client, queries: queries, clock: clock}
	p.uses.clock, p.samples.clock = clock, clock
	return p
}

// PodSamples implements Source.
func (p *Prometheus) PodSamples(ctx context.Context, m metric.Metric, target Target) (map[string]metric.Sample, error) {
	if !m.IsResource() {
		query := p.queries.PodValues(m, target.Ref.Namespace)
		return p.samples.get(ctx, query, func(ctx context.Context) (map[string]metric.Sample, error) { return p.podValues(ctx, query) })
	}
	query := p.queries.ContainerUse(m, target.Ref.Namespace)
	uses, err := p.uses.get(ctx, query, func(ctx context.Context) (map[string]podUse, error) { return p.containerUse(ctx, query) })
	return sumContainers(m, target.Pods, uses), err
}

func (p *Prometheus) podValues(ctx context.Context, query string) (map[string]metric.Sample, error) {
	vector, err := p.client.Instant(ctx, query, p.clock.Now())
	samples := map[string]metric.Sample{}
	for _, sample := range vector {
		samples[label(sample, "pod")] = metric.Sample{Value: float64(sample.Value)}
	}
	return samples, err
}

func (p *Prometheus) containerUse(ctx context.Context, query string) (map[string]podUse, error) {
	now := p.clock.Now()
	vector, err := p.client.Instant(ctx, query, now)
	uses := map[string]podUse{}
	for _, sample := range vector {
		pod := label(sample, "pod")
		if _, ok := uses[pod]; !ok {
			uses[pod] = podUse{byContainer: map[string]float64{}, since: now.Add(-usualScrape)}
		}
		uses[pod].byContainer[label(sample, "container")] = float64(sample.Value)
	}
	return uses, err
}

// Total implements Source.
func (p *Prometheus) Total(ctx context.Context, m metric.Metric, target Target) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	vector, err := p.client.Instant(ctx, p.queries.Current(m, target.Ref), p.clock.Now())
	if err != nil {
		return 0, err
	}
	if len(vector) == 0 {
		return 0, fmt.Errorf("%w in Prometheus, among the series of namespace %s and the shared metrics", ErrNoValue, target.Ref.Namespace)
	}
	return float64(vector[0].Value), nil
}

func label(sample *model.Sample, name model.LabelName) string {
	return string(sample.Metric[name])
}

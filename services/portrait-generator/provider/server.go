// Package provider serves metrics to external jobs, in Kapacity's protocol. It
// keeps no state, so a standby can answer as well as the leader.
package provider

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"k8s.io/utils/clock"

	metricpb "github.com/bellows-autoscaler/bellows/gen/io/kapacitystack/metric"
	"github.com/bellows-autoscaler/bellows/pkg/prom"
)

const (
	shortestStep = time.Second
	longestRange = 90 * 24 * time.Hour
	// Five weeks of minutes, nearly.
	mostSteps  = 50_000
	mostPoints = 1_000_000
	// Jobs tend to start on the hour together, and share Prometheus with the portraits.
	rangesAtOnce = 4
	timeout      = 2 * time.Minute
)

var errNoPrometheus = status.Error(codes.FailedPrecondition, "this query needs Prometheus, and portrait-generator has no --prometheus-url")

// A Server implements ProviderService.
type Server struct {
	metricpb.UnimplementedProviderServiceServer
	prometheus *prom.Client
	queries    prom.Queries
	cluster    Cluster
	clock      clock.PassiveClock
	ranges     *semaphore.Weighted
}

// NewServer takes a nil client if there is no Prometheus. It then serves only the latest use of pods and containers.
func NewServer(prometheus *prom.Client, queries prom.Queries, cluster Cluster, clock clock.PassiveClock) *Server {
	return &Server{prometheus: prometheus, queries: queries, cluster: cluster, clock: clock, ranges: semaphore.NewWeighted(rangesAtOnce)}
}

// QueryLatest implements ProviderService.
func (s *Server) QueryLatest(ctx context.Context, request *metricpb.QueryLatestRequest) (*metricpb.QueryLatestResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	q, err := parse(request.GetQuery(), s.queries.Shared)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if s.prometheus == nil {
		return s.latestUse(ctx, q)
	}
	text, err := s.promQL(ctx, q)
	if err != nil {
		return nil, err
	}
	vector, err := s.prometheus.Instant(ctx, text, s.clock.Now())
	if err != nil {
		return nil, failure(err)
	}
	response := &metricpb.QueryLatestResponse{}
	for _, sample := range vector {
		if point, ok := toPoint(sample.Timestamp, sample.Value); ok {
			response.Samples = append(response.Samples, &metricpb.Sample{Point: point, Labels: toLabels(sample.Metric), Window: q.window()})
		}
	}
	return response, nil
}

// Query implements ProviderService.
func (s *Server) Query(ctx context.Context, request *metricpb.QueryRequest) (*metricpb.QueryResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	q, err := parse(request.GetQuery(), s.queries.Shared)
	if err := errors.Join(err, checkRange(request)); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if s.prometheus == nil {
		return nil, errNoPrometheus
	}
	if err := s.ranges.Acquire(ctx, 1); err != nil {
		return nil, status.FromContextError(err).Err()
	}
	defer s.ranges.Release(1)
	text, err := s.promQL(ctx, q)
	if err != nil {
		return nil, err
	}
	matrix, err := s.prometheus.Range(ctx, text, request.GetStart().AsTime(), request.GetEnd().AsTime(), request.GetStep().AsDuration(), mostPoints)
	if err != nil {
		return nil, failure(err)
	}
	response := &metricpb.QueryResponse{}
	for _, stream := range matrix {
		series := &metricpb.Series{Labels: toLabels(stream.Metric), Window: q.window()}
		for _, sample := range stream.Values {
			if point, ok := toPoint(sample.Timestamp, sample.Value); ok {
				series.Points = append(series.Points, point)
			}
		}
		response.Series = append(response.Series, series)
	}
	return response, nil
}

func checkRange(request *metricpb.QueryRequest) error {
	switch span, step := request.GetEnd().AsTime().Sub(request.GetStart().AsTime()), request.GetStep().AsDuration(); {
	case !request.GetStart().IsValid() || !request.GetEnd().IsValid() || span < 0:
		return errors.New("start and end must both be set, in that order")
	case step < shortestStep || step > longestRange:
		return errors.New("step must be from a second to 90 days")
	case span > longestRange || span/step > mostSteps:
		return errors.New("start and end may be up to 90 days and 50,000 steps apart")
	default:
		return nil
	}
}

func (s *Server) promQL(ctx context.Context, q query) (string, error) {
	switch {
	case q.selection != nil:
		names, err := s.names(ctx, q)
		if q.metric.IsResource() {
			return s.queries.PodUse(q.metric, q.ref.Namespace, names), err
		}
		return s.queries.ObjectValues(q.metric, q.ref.Namespace, names), err
	case q.readyOnly:
		return s.queries.ReadyTotal(q.metric, q.ref), nil
	case q.countsReadyPods():
		return s.queries.ReadyPods(q.ref, q.metric.Selector), nil
	default:
		return s.queries.Total(q.metric, q.ref), nil
	}
}

func (q query) window() *durationpb.Duration {
	if window := prom.RateWindow(q.metric); window > 0 {
		return durationpb.New(window)
	}
	return nil
}

func failure(err error) error {
	if errors.Is(err, prom.ErrTooManyPoints) {
		return status.Errorf(codes.ResourceExhausted, "the answer has more than %d points: ask for fewer pods or steps", mostPoints)
	}
	return status.Error(codes.Unavailable, err.Error())
}

func toPoint(at model.Time, value model.SampleValue) (_ *metricpb.Point, finite bool) {
	v := float64(value)
	return &metricpb.Point{Timestamp: int64(at), Value: v}, !math.IsNaN(v) && !math.IsInf(v, 0)
}

func toLabels(metric model.Metric) map[string]string {
	labels := map[string]string{}
	for name, value := range metric {
		labels[string(name)] = string(value)
	}
	return labels
}

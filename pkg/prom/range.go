package prom

import (
	"context"
	"errors"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// ErrTooManyPoints means that an answer is larger than its caller allows.
var ErrTooManyPoints = errors.New("the answer has too many points")

// Range evaluates a query at each step from start to end, both included, and returns all its series.
func (c *Client) Range(ctx context.Context, query string, start, end time.Time, step time.Duration, mostPoints int) (whole model.Matrix, _ error) {
	if step < time.Millisecond {
		return nil, errors.New("the step must be at least 1ms")
	}
	byLabels := map[model.Fingerprint]*model.SampleStream{}
	for from := start; !from.After(end); from = from.Add(maxPoints * step) {
		steps := min(maxPoints-1, end.Sub(from)/step)
		part, err := result[model.Matrix](c.api.QueryRange(ctx, query, promv1.Range{Start: from, End: from.Add(steps * step), Step: step}))
		if err != nil {
			return nil, err
		}
		for _, series := range part {
			if mostPoints -= len(series.Values); mostPoints < 0 {
				return nil, ErrTooManyPoints
			}
			if begun, ok := byLabels[series.Metric.Fingerprint()]; ok {
				begun.Values = append(begun.Values, series.Values...)
			} else {
				byLabels[series.Metric.Fingerprint()], whole = series, append(whole, series)
			}
		}
		if steps < maxPoints-1 {
			break // With a very long step, adding a whole part's worth would overflow.
		}
	}
	return whole, nil
}

// Package analysis serves forecasts and backtests of histories that callers
// send. It shares a process with the live portraits, so it bounds what one call
// may cost and how many run at once.
package analysis

import (
	"context"
	"runtime"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/backtest"
)

// A Server keeps nothing between calls.
type Server struct {
	portraitv1.UnimplementedAnalysisServiceServer
	gate *gate
}

// NewServer returns a server that leaves at least half of the processors to the live portraits.
// On a single one, Go's scheduler takes turns between them and one call.
func NewServer() *Server {
	return &Server{gate: newGate(max(1, runtime.GOMAXPROCS(0)/2), maxWaiting, maxWork)}
}

// Forecast predicts the demand that follows a history.
func (s *Server) Forecast(ctx context.Context, request *portraitv1.ForecastRequest) (_ *portraitv1.ForecastResponse, err error) {
	defer func() { err = toStatus(err) }()
	demand, err := fromSeries(request.GetDemand())
	if err != nil {
		return nil, err
	}
	horizon, err := fromHorizon(request.GetHorizon(), demand.Step)
	if err != nil {
		return nil, err
	}
	outlook, err := through(ctx, s.gate, func(ctx context.Context) (*backtest.Outlook, error) { return backtest.Forecast(ctx, demand, horizon) })
	if err != nil {
		return nil, err
	}
	return &portraitv1.ForecastResponse{P50: toSeries(outlook.P50), P90: toSeries(outlook.P90)}, nil
}

// BacktestReplicas compares Bellows with two HPAs on a history.
func (s *Server) BacktestReplicas(ctx context.Context, request *portraitv1.BacktestReplicasRequest) (_ *portraitv1.BacktestReplicasResponse, err error) {
	defer func() { err = toStatus(err) }()
	demand, err := fromSeries(request.GetDemand())
	if err != nil {
		return nil, err
	}
	options, err := fromBacktestRequest(request)
	if err != nil {
		return nil, err
	}
	result, err := through(ctx, s.gate, func(ctx context.Context) (*backtest.Result, error) { return backtest.Replicas(ctx, demand, options) })
	if err != nil {
		return nil, err
	}
	return toBacktestResponse(result)
}

package analysis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxWaiting bounds the memory that the requests in the queue hold.
	maxWaiting = 8
	maxWork    = 30 * time.Second
)

var (
	errBusy      = errors.New("too many forecasts and backtests are waiting: try again later")
	errTooCostly = errors.New("send a shorter history, or one with longer steps")
)

// A gate lets a few calls work and a few more wait, and turns the rest away.
type gate struct {
	admitted, working *semaphore.Weighted
	timeLimit         time.Duration
}

func newGate(working, waiting int, timeLimit time.Duration) *gate {
	return &gate{admitted: semaphore.NewWeighted(int64(working + waiting)), working: semaphore.NewWeighted(int64(working)), timeLimit: timeLimit}
}

// through does work in its turn. The turn lasts until the work returns, so
// that callers who cancel and call again cannot get more running at once.
func through[T any](ctx context.Context, g *gate, work func(context.Context) (T, error)) (none T, _ error) {
	if !g.admitted.TryAcquire(1) {
		return none, errBusy
	}
	defer g.admitted.Release(1)
	if err := g.working.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer g.working.Release(1)

	ctx, cancel := context.WithTimeoutCause(ctx, g.timeLimit, fmt.Errorf("the work took more than %v: %w", g.timeLimit, errTooCostly))
	defer cancel()
	result, err := work(ctx)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, errTooCostly) {
		return none, cause
	}
	return result, err
}

package analysis

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheGateBoundsWorkAndWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(1, 1, time.Minute)
		var started atomic.Int32
		outcomes := make(chan string)
		call := func(ctx context.Context) {
			go func() {
				_, err := through(ctx, g, func(ctx context.Context) (int, error) {
					started.Add(1)
					<-ctx.Done()
					return 0, ctx.Err()
				})
				outcomes <- outcome(toStatus(err))
			}()
			synctest.Wait()
		}
		expect := func(want string, wantStarted int32) {
			t.Helper()
			got := <-outcomes
			if synctest.Wait(); !strings.HasPrefix(got, want) || started.Load() != wantStarted {
				t.Errorf("got %q with %d calls started, want %q with %d", got, started.Load(), want, wantStarted)
			}
		}

		working, stopWorking := context.WithCancel(t.Context())
		waiting, stopWaiting := context.WithCancel(t.Context())
		call(working)
		call(waiting)
		call(t.Context())
		expect("ResourceExhausted BUSY", 1)

		stopWaiting()
		expect("Canceled", 1)
		call(t.Context())
		stopWorking()
		expect("Canceled", 2)
		expect("DeadlineExceeded TOO_COSTLY", 2)
	})
}

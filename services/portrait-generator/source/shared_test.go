package source

import (
	"context"
	"errors"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

func TestAnAnswerIsSharedBrieflyAndOutlivesWhoAskedFirst(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Time{})
	answers, release, asked := shared[int]{clock: clock}, make(chan struct{}), 0
	ask := func(ctx context.Context) (int, error) {
		<-release
		asked++
		return asked, ctx.Err()
	}
	want := func(question string, want int) {
		t.Helper()
		if got, err := answers.get(t.Context(), question, ask); err != nil || got != want {
			t.Errorf("%s: got answer %d, %v; want %d", question, got, err, want)
		}
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := answers.get(gone, "shop", ask); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that left got %v", err)
	}
	close(release)
	want("shop", 1)
	want("shop", 1)
	want("bank", 2)
	clock.Step(sharedFor)
	want("shop", 3)
}

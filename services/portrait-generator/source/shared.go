package source

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// Portraits with the same period are all computed at the same moment, so an answer need be kept only briefly.
const sharedFor = 500 * time.Millisecond

// shared lets all the portraits of a namespace use one answer.
type shared[T any] struct {
	clock   clock.WithDelayedExecution
	answers sync.Map // From the question to its *answer.
}

type answer[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func (s *shared[T]) get(ctx context.Context, question string, ask func(context.Context) (T, error)) (value T, err error) {
	item, asked := s.answers.LoadOrStore(question, &answer[T]{done: make(chan struct{})})
	a := item.(*answer[T])
	if !asked {
		go func() {
			// Others wait for this too, so it must outlive the portrait that asked first.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
			defer cancel()
			a.value, a.err = ask(ctx)
			s.clock.AfterFunc(sharedFor, func() { s.answers.Delete(question) })
			close(a.done)
		}()
	}
	select {
	case <-a.done:
		return a.value, a.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

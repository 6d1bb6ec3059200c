package service

import (
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Retries returns the back-off of a service's work queues. It stays short, so
// that work resumes within seconds of the end of an outage.
func Retries[K comparable]() workqueue.TypedRateLimiter[K] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[K](50*time.Millisecond, 10*time.Second)
}

// Work handles a queue's keys until it is shut down, and retries those that fail.
func Work[K comparable](queue workqueue.TypedRateLimitingInterface[K], handle func(K) error) {
	for {
		key, stopped := queue.Get()
		if stopped {
			return
		}
		if handle(key) == nil {
			queue.Forget(key)
		} else {
			queue.AddRateLimited(key)
		}
		queue.Done(key)
	}
}

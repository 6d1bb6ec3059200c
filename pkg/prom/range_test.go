package prom_test

import (
	"errors"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/prom"
)

func TestARangeCountsItsPointsAcrossItsParts(t *testing.T) {
	const points = 20_001
	for limit, want := range map[int]error{points: nil, points - 1: prom.ErrTooManyPoints} {
		_, err := server.Client.Range(t.Context(), "vector(1)", server.Now.Add(-(points-1)*time.Second), server.Now, time.Second, limit)
		if !errors.Is(err, want) {
			t.Errorf("within %d points: got %v, want %v", limit, err, want)
		}
	}
}

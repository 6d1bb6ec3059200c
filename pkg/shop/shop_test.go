package shop_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/shop"
)

const day = 24 * time.Hour

var surge = time.Date(2026, time.March, 4, 15, 7, 13, 0, time.UTC)

func TestTheSaleLooksAlikeWheneverItIs(t *testing.T) {
	for i := range time.Duration(200) {
		at := surge.Add(i * (53*time.Minute + 7*time.Second))
		for _, want := range []struct {
			after     time.Duration
			low, high float64
		}{
			{-5 * time.Minute, 4, 5},
			{0, 4, 5},
			{30 * time.Second, 12, 15},
			{15 * time.Minute, 12, 15},
			{20 * time.Minute, 4, 5},
			{12 * time.Hour, 1.5, 2.5},
			{-7*day + time.Minute, 12, 15},
		} {
			if got := shop.New(at).Demand(at.Add(want.after)); got < want.low || got > want.high {
				t.Fatalf("%v after a surge at %v: %.2f cores, want %v to %v", want.after, at, got, want.low, want.high)
			}
		}
	}
}

func TestDaysOfTheWeekDiffer(t *testing.T) {
	s := shop.New(surge)
	if busy, quiet := s.Demand(surge.Add(2*day)), s.Demand(surge.Add(5*day)); busy < 1.1*quiet {
		t.Errorf("the busy day needs %.2f cores and the quiet day %.2f", busy, quiet)
	}
}

func TestHistoryHoldsTheMeanOfEachStep(t *testing.T) {
	s, end := shop.New(surge), surge.Add(time.Minute)
	history := s.History(end, day+time.Second, time.Minute)
	if len(history.Values) != 1440 || !history.End().Equal(end) {
		t.Fatalf("got %d steps to %v, want 1440 to %v", len(history.Values), history.End(), end)
	}
	var want float64
	for second := range time.Duration(60) {
		want += s.Demand(surge.Add(second*time.Second+time.Second/2)) / 60
	}
	if got := history.Values[1439]; math.Abs(got-want) > 0.05 {
		t.Errorf("the sale's first minute averages %.2f cores, want %.2f", got, want)
	}
	if later := s.History(end, time.Hour, time.Minute); !slices.Equal(later.Values, history.Values[1380:]) {
		t.Error("two histories disagree on the steps that they share")
	}
}

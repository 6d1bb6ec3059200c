package main

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
	"github.com/bellows-autoscaler/bellows/pkg/trace"
)

// plateaus returns five days of minutes at 0.7, but for ten minutes from each given one.
func plateaus(levels map[int]float64) series.Series {
	s := series.Series{Start: noon, Step: time.Minute, Values: slices.Repeat([]float64{0.7}, 5*1440)}
	for from, level := range levels {
		copy(s.Values[from:], slices.Repeat([]float64{level}, 10))
	}
	return s
}

func TestTheChoiceOfStretch(t *testing.T) {
	const none = -1
	for name, test := range map[string]struct {
		recorded series.Series
		want     int
	}{
		"the steepest of the last day":      {plateaus(map[int]float64{1000: 90, 6000: 5, 7000: 3}), 6000},
		"an earlier day if the end is flat": {plateaus(map[int]float64{1000: 90, 3000: 2}), 3000},
		"not one that follows a gap":        {plateaus(map[int]float64{5990: math.NaN(), 6000: 5, 7000: 3}), 7000},
		"a lasting rise before a brief one": {plateaus(map[int]float64{6000: 5, 7000: 4, 7010: 4, 7020: 4}), 7000},
		"none in a flat load":               {plateaus(nil), none},
		"none in a falling load":            {series.Series{Start: noon, Step: time.Hour, Values: []float64{3, 2, 1}}, none},
		"none in too short a load":          {series.Series{Start: noon, Step: time.Second, Values: []float64{1, 2, 3}}, none},
		"between two long steps":            {series.Series{Start: noon, Step: day, Values: []float64{1, 2}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			got := none
			if s, ok := steepestStretch(test.recorded); ok {
				got = test.recorded.Index(s.rise)
			}
			if got != test.want {
				t.Errorf("the rise is at step %d, want %d", got, test.want)
			}
		})
	}
}

func TestARecordingIsMovedAndScaled(t *testing.T) {
	s, err := recordedScenario("load.csv", trace.Trace{Series: plateaus(map[int]float64{7000 - 1440: 3.5, 7000: 7})})
	if err != nil {
		t.Fatal(err)
	}
	if want := 7000 * time.Minute; s.history != want {
		t.Errorf("the history is %v, want %v", s.history, want)
	}
	rise := noon.AddDate(1, 0, 3)
	for offset, want := range map[time.Duration]float64{0: peakCores, -time.Second: peakCores / 10, -day: peakCores / 2} {
		if got := s.demand(rise)(rise.Add(offset)); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v from the rise the demand is %v, want %v", offset, got, want)
		}
	}
}

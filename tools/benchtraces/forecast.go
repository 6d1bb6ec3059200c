package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	forecastsPerTrace = 5
	// forecastSpacing moves each forecast to another weekday and another hour.
	forecastSpacing = 31 * time.Hour
)

// A loss sums the errors of one forecaster.
type loss struct {
	absolute, pinball float64
	covered, steps    float64
}

func (l *loss) add(actual, p50, p90 float64) {
	l.absolute += math.Abs(actual - p50)
	if actual > p90 {
		l.pinball += 0.9 * (actual - p90)
	} else {
		l.pinball += 0.1 * (p90 - actual)
		l.covered++
	}
	l.steps++
}

func benchForecast(ctx context.Context, out io.Writer, recordings []recording) error {
	var (
		median = ratio("p50 error/naive", "at most 0.80")
		tail   = ratio("p90 pinball/naive", "at most 0.80")
		covers = share("p90 covers", "0.86 to 0.94")
	)
	fmt.Fprint(out, "Forecasts of the next day, against \"the same as yesterday\"\n\n")
	fmt.Fprintf(out, "%-28s %10s %12s %11s\n", "trace", "p50 error", "p90 pinball", "p90 covers")
	for _, r := range recordings {
		ours, naive, err := forecastLosses(ctx, r.demand)
		if err != nil {
			return fmt.Errorf("forecast %s: %w", r.name, err)
		}
		p50, p90, covered := ours.absolute/naive.absolute, ours.pinball/naive.pinball, ours.covered/ours.steps
		fmt.Fprintf(out, "%-28s %10.3f %12.3f %10.0f%%\n", r.name, p50, p90, 100*covered)
		median.add(p50)
		tail.add(p90)
		covers.add(covered)
	}
	printFigures(out, median, tail, covers)
	return nil
}

// forecastLosses forecasts the trace's last day from the days before it, and then some earlier days.
func forecastLosses(ctx context.Context, demand series.Series) (ours, naive loss, err error) {
	steps := func(d time.Duration) int { return int(d / demand.Step) }
	for k := range forecastsPerTrace {
		cut := len(demand.Values) - steps(day) - k*steps(forecastSpacing)
		if cut < steps(backtest.FullWarmUp) {
			break
		}
		history := before(demand, cut)
		if len(history.Values) < steps(day) {
			break
		}
		outlook, err := backtest.Forecast(ctx, history, day)
		if err != nil {
			return loss{}, loss{}, err
		}
		now, rise := len(history.Values), usualRise(history.Values, steps(day))
		for h, yesterday := range history.Values[now-steps(day):] {
			if actual := demand.Values[now+h]; !math.IsNaN(actual) && !math.IsNaN(yesterday) {
				ours.add(actual, outlook.P50.Values[h], outlook.P90.Values[h])
				naive.add(actual, yesterday, yesterday+rise)
			}
		}
	}
	return ours, naive, nil
}

// usualRise returns the 90th percentile of the change from one day to the next.
func usualRise(values []float64, stepsPerDay int) float64 {
	var rises []float64
	for i, today := range values[stepsPerDay:] {
		if rise := today - values[i]; !math.IsNaN(rise) {
			rises = append(rises, rise)
		}
	}
	if len(rises) == 0 {
		return 0
	}
	slices.Sort(rises)
	return rises[(len(rises)-1)*9/10]
}

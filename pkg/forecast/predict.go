// Package forecast predicts the quantiles of demand hours or days ahead.
//
// No one method suits every workload, so a panel of simple ones, each a daily
// shape at some level, is tried on the last two weeks of the history itself.
// Those trials weigh the panel for the median, and their errors size the band
// around it. Start at Predict.
package forecast

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	day = 24 * time.Hour
	// minHistory lets one day be compared with another.
	minHistory = 2 * day
)

// A ShortHistoryError says that too little was measured to forecast from.
type ShortHistoryError struct {
	Have, Need time.Duration
}

func (e *ShortHistoryError) Error() string {
	return fmt.Sprintf("the history holds %v of measurements, and a forecast needs %v", e.Have, e.Need)
}

// Predict returns one series for each quantile, covering the steps that follow the history.
// NaN, Inf and negative values in the history are gaps. The results are finite and
// not negative, and a higher quantile is never below a lower one.
func Predict(history series.Series, steps int, quantiles ...float64) ([]series.Series, error) {
	if steps < 0 {
		return nil, fmt.Errorf("steps is %d: it must not be negative", steps)
	}
	for _, q := range quantiles {
		if !(q > 0 && q < 1) {
			return nil, fmt.Errorf("quantile %v must be above 0 and below 1", q)
		}
	}
	if have := measuredTime(history); have < minHistory {
		return nil, &ShortHistoryError{Have: have, Need: minHistory}
	}

	past, unit, silence := newPast(history)
	trials := runTrials(past)
	weights := fitBlend(trials)
	band := fitBand(past, trials, weights)
	offsets := band.offsets(quantiles)

	forecasts := make([]series.Series, len(quantiles))
	for k := range forecasts {
		forecasts[k] = series.Gaps(history.End(), history.Step, steps)
	}
	// Only the weekday tells one day ahead from another.
	var panels [7]*panel
	for i := range steps {
		ahead := silence + i
		weekday := past.wholeDays(ahead) % len(panels)
		if panels[weekday] == nil {
			panels[weekday] = newPanel(past, weekday)
		}
		opinion := panels[weekday].ask(ahead)
		median, width := band.around(opinion, weights)
		for k, offset := range offsets {
			forecasts[k].Values[i] = min(math.MaxFloat64, max(0, median+offset*width)*unit)
		}
	}
	return forecasts, nil
}

func measuredTime(history series.Series) time.Duration {
	var total time.Duration
	for _, value := range history.Values {
		if series.Measured(value) {
			total += history.Step
		}
	}
	return total
}

// newPast keeps the days of history that matter, in a unit that keeps sums
// finite. It ends at the last measurement, silence steps before the history does.
func newPast(history series.Series) (p past, unit float64, silence int) {
	end := len(history.Values)
	for !series.Measured(history.Values[end-1]) {
		end--
	}
	p.stepsPerDay = max(1, float64(day)/float64(history.Step))
	p.values = slices.Clone(history.Values[max(0, end-p.steps(trialDays+panelDays)):end])
	unit = math.SmallestNonzeroFloat64
	for i, value := range p.values {
		if series.Measured(value) {
			unit = max(unit, value)
		} else {
			p.values[i] = math.NaN()
		}
	}
	for i := range p.values {
		p.values[i] /= unit
	}
	return p, unit, len(history.Values) - end
}

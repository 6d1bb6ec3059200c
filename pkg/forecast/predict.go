// Package forecast predicts the quantiles of future demand from its history.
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
func Predict(history series.Series, steps int, quantiles ...float64) ([]series.Series, error) {
	measured := slices.DeleteFunc(slices.Clone(history.Values), math.IsNaN)
	if have := time.Duration(len(measured)) * history.Step; have < minHistory {
		return nil, &ShortHistoryError{Have: have, Need: minHistory}
	}
	var forecasts []series.Series
	for _, q := range quantiles {
		if !(q > 0 && q < 1) {
			return nil, fmt.Errorf("quantile %v must be above 0 and below 1", q)
		}
		forecasts = append(forecasts, series.Gaps(history.End(), history.Step, steps))
	}
	period := max(1, int(day/history.Step))
	for h := range steps {
		var days []float64
		for i := len(history.Values) + h%period - period; i >= 0 && len(days) < 14; i -= period {
			if !math.IsNaN(history.Values[i]) {
				days = append(days, history.Values[i])
			}
		}
		if len(days) == 0 {
			days = measured
		}
		slices.Sort(days)
		for k, q := range quantiles {
			forecasts[k].Values[h] = days[int(q*float64(len(days)))]
		}
	}
	return forecasts, nil
}

package portrait

import (
	"strings"
	"time"
)

// A Need is what one metric asks for.
type Need struct {
	// Curve may be set beside Err: a forecast goes on through a gap in its metric.
	Curve Curve
	// Why is the portrait's message if this need is the highest.
	Why string
	// Err says why the metric is not known.
	Err error
}

// Compose returns the portrait that follows the earlier one. The metric that
// needs most pods wins. When one has failed, the others are heard only where
// they ask for more than the current count.
func (r Recipe) Compose(earlier Portrait, needs []Need, current int32, now time.Time) Portrait {
	if r.Burst != nil {
		return r.composeBurst(earlier, needs, current, now)
	}
	var (
		curves   []Curve
		failures []string
		highest  int32
		why      string
	)
	for _, need := range needs {
		replicas, _, ok := need.Curve.At(now)
		if need.Err != nil {
			failures = append(failures, need.Err.Error())
		} else if !ok {
			failures = append(failures, "a metric has no count for the present")
		}
		if ok {
			curves = append(curves, need.Curve)
			if replicas > highest {
				highest, why = replicas, need.Why
			}
		}
	}
	curve := Highest(curves...)
	if r.Forecast != nil {
		curve = r.Forecast.inBuckets(curve, earlier, now)
	}
	if len(failures) == 0 {
		return Portrait{Known: true, Message: why, Curve: continued(earlier.Curve, curve)}
	}
	why = strings.Join(failures, "; ")
	for _, point := range curve {
		if point.Replicas >= current {
			return Portrait{Message: why, Curve: continued(earlier.Curve, curve)}
		}
	}
	return r.Failed(earlier, why, now)
}

// Failed returns the portrait that follows the earlier one when nothing new is known.
func (r Recipe) Failed(earlier Portrait, why string, now time.Time) Portrait {
	return earlier.Stale(now, max(ShelfLife, 3*r.Period), why)
}

// continued dates a curve's first count from when it began, so that a portrait that says nothing new is not new.
func continued(earlier, curve Curve) Curve {
	if len(curve) > 0 && len(earlier) > 0 && earlier[0].Replicas == curve[0].Replicas && earlier[0].Time.Before(curve[0].Time) {
		curve[0].Time = earlier[0].Time
	}
	return curve
}

package backtest

import (
	"context"
	"slices"
)

// A Curve shows what each level of risk costs. Its points are in rising order of Risk.
type Curve struct {
	// Bellows has one run of the planner for each budget.
	Bellows []Point
	// Tuned has the best-tuned HPA for each budget that some HPA keeps.
	Tuned []Point
}

// A Point is a risk budget and what a scaler made of it.
type Point struct {
	Risk float64
	Score
}

// curveRisks spans the budgets that people use. The user's own replaces those that are close to it.
func curveRisks(asked float64) []float64 {
	risks := slices.DeleteFunc([]float64{0.002, 0.005, 0.01, 0.02, 0.05, 0.1}, func(risk float64) bool {
		return max(risk/asked, asked/risk) < 1.3
	})
	return slices.Sorted(slices.Values(append(risks, asked)))
}

func (r *Result) curve(ctx context.Context, course *Course, risks []float64, progress *meter) (Curve, error) {
	var curve Curve
	for _, risk := range risks {
		point := Point{Risk: risk, Score: r.Bellows.Score}
		if settings := r.Settings; risk != settings.Risk {
			settings.Risk = risk
			orders, _, err := replay(ctx, r.Demand, r.Saturated, settings, progress)
			if err != nil {
				return Curve{}, err
			}
			point.Score = course.Run(orders).Score
		}
		curve.Bellows = append(curve.Bellows, point)

		tuned, err := course.TuneHPA(ctx, risk, r.Settings.Bounds)
		if err != nil {
			return Curve{}, err
		}
		if tuned != nil {
			curve.Tuned = append(curve.Tuned, Point{Risk: risk, Score: tuned.Score})
		}
	}
	return curve, nil
}

package portrait

import "github.com/bellows-autoscaler/bellows/pkg/planner"

// Observe shows a planner its next step, live or in a backtest. A saturated
// reading is all that the pods could serve, so demand was at least as much.
func Observe(p *planner.Planner, demand float64, saturated bool) {
	if saturated {
		p.ObserveAtLeast(demand)
	} else {
		p.Observe(demand)
	}
}

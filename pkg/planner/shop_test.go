package planner_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/shop"
)

func TestOrdersTheShopsSurgeOneStartupAhead(t *testing.T) {
	for i := range 10 {
		// The stride visits every weekday, many hours and many offsets from the minute.
		surge := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * (17*time.Hour + 13*time.Minute + 17*time.Second))
		startup, smoothed := time.Duration(1+i%5)*time.Minute, i%2 == 1
		t.Run(fmt.Sprintf("%s startup %v smoothed %t", surge.Format("Mon 15:04:05"), startup, smoothed), func(t *testing.T) {
			load := shop.New(surge)
			history := load.History(surge.Truncate(time.Minute).Add(10*time.Minute), 14*day, time.Minute)
			p := planner.New(planner.Config{Step: time.Minute, Startup: startup, Risk: 0.01, PodCapacity: shop.PodCapacity}, history.Start)
			var orders []int32
			for step, demand := range history.Values {
				if smoothed && step > 0 {
					demand = (demand + history.Values[step-1]) / 2
				}
				orders = append(orders, p.Plan().Replicas)
				p.Observe(demand)
			}

			height := slices.Max(history.Values[history.Index(surge):]) / shop.PodCapacity
			ahead := orders[history.Index(surge.Add(-startup)):]
			if float64(slices.Min(ahead)) < height {
				t.Errorf("orders from one start-up before the surge are %v, want at least %v", ahead, math.Ceil(height))
			}
			high := 0
			for _, order := range orders[len(orders)-1440:] {
				if order > 8 {
					high++
				}
			}
			if high > 60 {
				t.Errorf("held more than 8 pods for %d minutes of the day, for a surge of 20", high)
			}
		})
	}
}

package backtest

import (
	"fmt"
	"regexp"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	// risesPerReset is far more than any load manages between two falls.
	risesPerReset = 50
	// nearZero is the share of its value that a counter may have regained by the step after a reset.
	nearZero = 0.1
)

var (
	counterName = regexp.MustCompile(`_(total|count|sum)\b`)
	rateName    = regexp.MustCompile(`(?i)rate|increase|delta|deriv|demand`)
)

// CheckNotCounter refuses a history that is unmistakably a running total. The
// name is that of its column or its query, and may be empty.
func CheckNotCounter(demand series.Series, name string) error {
	named := counterName.MatchString(name)
	if rateName.MatchString(name) || !named && span(demand) < day {
		return nil // A smooth load can rise all morning.
	}
	var rises, resets int
	values := measured(demand.Values)
	for i := 1; i < len(values); i++ {
		switch before, now := values[i-1], values[i]; {
		case now > before:
			rises++
		case now == before:
		case named || now <= nearZero*before: // A sum of counters falls only partway when one resets.
			resets++
		default:
			return nil
		}
	}
	// A load that holds each level for long is a staircase, and no counter.
	if rises < risesPerReset*max(1, resets) || !named && rises*4 < len(values) {
		return nil
	}
	return fmt.Errorf("the history is a counter, not demand: it rises in %d steps and, resets aside, never falls; "+
		"export or query its rate(), as in sum(rate(http_requests_total[5m])). If it really is demand, name its column so", rises)
}

package backtest

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

// FormatDuration writes days, and leaves out parts that are zero: 7d, 1h30m, 0s.
func FormatDuration(d time.Duration) string {
	if d <= 0 || d%time.Second != 0 {
		return d.String()
	}
	var text strings.Builder
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			fmt.Fprintf(&text, "%d%c", d/unit, "dhms"[i])
			d %= unit
		}
	}
	return text.String()
}

// FormatShare writes a share as a percentage with at most three significant digits.
func FormatShare(share float64) string {
	return formatDigits(100*share, 3) + "%"
}

// FormatNumber writes an amount of demand with four significant digits, or all those before the point.
func FormatNumber(x float64) string {
	return formatDigits(x, 4)
}

func formatDigits(x float64, digits int) string {
	if size := math.Abs(x); size >= math.Pow10(digits-1) && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', digits, 64)
}

// String describes the HPA in the terms of its spec.
func (h HPA) String() string {
	return fmt.Sprintf("target %s of the pod capacity, %s, scale-down window %s",
		FormatShare(h.Utilization), formatBounds(h.Bounds), FormatDuration(h.ScaleDownWindow))
}

func formatBounds(b replicas.Bounds) string {
	switch {
	case b.Max != Unbounded:
		return fmt.Sprintf("%d to %d pods", b.Min, b.Max)
	case b.Min == 1:
		return "at least 1 pod"
	default:
		return fmt.Sprintf("at least %d pods", b.Min)
	}
}

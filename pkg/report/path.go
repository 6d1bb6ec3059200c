package report

import (
	"fmt"
	"math"
	"strings"
)

// plotHeight is the height of every SVG's coordinates, as in the templates. A column is one unit wide.
const plotHeight = 1000

// leastMark is the height, as a share, that keeps one step among thousands visible.
const leastMark = 0.25

func (s scale) y(value float64) int {
	return int(math.Round(plotHeight * (1 - s.at(value))))
}

// linePath draws columns as stairs, and lifts the pen over gaps.
func linePath(columns []float64, s scale) string {
	var path strings.Builder
	for x, value := range columns {
		switch {
		case math.IsNaN(value):
		case x == 0 || math.IsNaN(columns[x-1]):
			fmt.Fprintf(&path, "M%d %dh1", x, s.y(value))
		default:
			fmt.Fprintf(&path, "V%dh1", s.y(value))
		}
	}
	return path.String()
}

// bandPath fills the space between two lists of columns, wherever both are measured.
func bandPath(low, high []float64, s scale) string {
	var path strings.Builder
	for from, to := 0, 0; from < len(high); from = to + 1 {
		for to = from; to < len(high) && !math.IsNaN(low[to]+high[to]); {
			to++
		}
		if to == from {
			continue
		}
		fmt.Fprintf(&path, "M%d %d", from, s.y(low[from]))
		for x := from; x < to; x++ {
			fmt.Fprintf(&path, "V%dh1", s.y(high[x]))
		}
		for x := to - 1; x >= from; x-- {
			fmt.Fprintf(&path, "V%dh-1", s.y(low[x]))
		}
		path.WriteByte('z')
	}
	return path.String()
}

// areaPath fills the space under columns.
func areaPath(columns []float64, s scale) string {
	return bandPath(make([]float64, len(columns)), columns, s)
}

// marksPath draws a bar for each column that counts any steps, taller where it counts more of them.
func marksPath(counts []float64, stepsPerColumn int) string {
	var path strings.Builder
	for x, count := range counts {
		if count > 0 {
			height := plotHeight * (leastMark + (1-leastMark)*math.Sqrt(count/float64(stepsPerColumn)))
			fmt.Fprintf(&path, "M%d %dv-%.0fh1V%dz", x, plotHeight, height, plotHeight)
		}
	}
	return path.String()
}

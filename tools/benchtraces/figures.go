package main

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/stat"
)

// A figure sums up one measure over the traces.
type figure struct {
	name, goal string
	average    func(values, weights []float64) float64
	values     []float64
}

// share is a figure that is averaged plainly.
func share(name, goal string) *figure {
	return &figure{name: name, goal: goal, average: stat.Mean}
}

// ratio is a figure for which a half on one trace cancels a double on another.
func ratio(name, goal string) *figure {
	return &figure{name: name, goal: goal, average: stat.GeometricMean}
}

// add leaves out a trace on which the measure has no meaning, such as a ratio to a baseline that does not exist.
func (f *figure) add(value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		f.values = append(f.values, value)
	}
}

func printFigures(out io.Writer, figures ...*figure) {
	fmt.Fprintf(out, "\n%-28s %7s %7s   %s\n", "figure", "value", "traces", "goal")
	for _, f := range figures {
		fmt.Fprintf(out, "%-28s %7.3f %7d   %s\n", f.name, f.average(f.values, nil), len(f.values), f.goal)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

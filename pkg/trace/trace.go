// Package trace reads a recorded load from a file.
package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Options say how to read a file.
type Options struct {
	// Column picks the values, by name or by number from 1.
	Column string
}

// A Trace is one quantity from a file, on a regular grid.
type Trace struct {
	Series series.Series
	Column string
	Notes  []string
}

// ReadFile reads the trace in the named file.
func ReadFile(path string, opts Options) (Trace, error) {
	f, err := os.Open(path)
	if err != nil {
		return Trace{}, err
	}
	defer f.Close()
	return Read(f, opts)
}

// Read reads a trace with the header timestamp,value.
func Read(r io.Reader, _ Options) (Trace, error) {
	rows, err := csv.NewReader(r).ReadAll()
	if err != nil {
		return Trace{}, err
	}
	if len(rows) < 3 || len(rows[0]) < 2 {
		return Trace{}, errors.New("want a header and two rows of two columns")
	}
	times, step := make([]time.Time, len(rows)-1), 24*time.Hour
	for i, row := range rows[1:] {
		if times[i], err = time.Parse(time.RFC3339, row[0]); err != nil {
			return Trace{}, fmt.Errorf("line %d: %w", i+2, err)
		}
		if i > 0 {
			step = min(step, times[i].Sub(times[i-1]))
		}
	}
	if step <= 0 {
		return Trace{}, errors.New("times must ascend")
	}
	s := series.Gaps(times[0], step, int(times[len(times)-1].Sub(times[0])/step)+1)
	for i, row := range rows[1:] {
		if s.Values[s.Index(times[i])], err = strconv.ParseFloat(row[1], 64); err != nil {
			return Trace{}, fmt.Errorf("line %d: %w", i+2, err)
		}
	}
	return Trace{Series: s, Column: rows[0][1]}, nil
}

// Benchtraces measures the planner and the forecaster on a folder of recorded
// traces, and prints the figures that docs/forecasting.md quotes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/planner"
	"github.com/bellows-autoscaler/bellows/pkg/series"
	"github.com/bellows-autoscaler/bellows/pkg/trace"
)

const (
	day = 24 * time.Hour
	// longestSpan keeps one long trace from taking most of the time.
	longestSpan = 28 * day
)

// A recording is a named trace.
type recording struct {
	name   string
	demand series.Series
}

func main() {
	dir := flag.String("dir", "", "the folder of *.csv traces")
	risk := flag.Float64("risk", planner.DefaultRisk, "the risk budget")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dir, *risk); err != nil {
		fmt.Fprintln(os.Stderr, "benchtraces:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, dir string, risk float64) error {
	if dir == "" {
		return errors.New("name a folder of traces: make bench-traces DIR=FOLDER")
	}
	if !(risk > 0 && risk < 1) {
		return fmt.Errorf("the risk is %v: it must be above 0 and below 1", risk)
	}
	recordings, err := readAll(dir)
	if err != nil {
		return err
	}
	if err := benchReplicas(ctx, out, recordings, risk); err != nil {
		return err
	}
	fmt.Fprintln(out)
	return benchForecast(ctx, out, recordings)
}

func readAll(dir string) ([]recording, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var recordings []recording
	for _, entry := range entries {
		name, isTrace := strings.CutSuffix(entry.Name(), ".csv")
		if !isTrace {
			continue
		}
		t, err := trace.ReadFile(filepath.Join(dir, entry.Name()), trace.Options{})
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, recording{name, before(t.Series, int(longestSpan/t.Series.Step))})
	}
	if len(recordings) == 0 {
		return nil, fmt.Errorf("%s holds no .csv file", dir)
	}
	return recordings, nil
}

// before returns what a file cut off at a step would hold: the steps up to the last measurement before it.
func before(s series.Series, step int) series.Series {
	end := min(step, len(s.Values))
	for end > 0 && math.IsNaN(s.Values[end-1]) {
		end--
	}
	return s.Slice(0, end)
}

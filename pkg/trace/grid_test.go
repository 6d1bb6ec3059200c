package trace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// seconds writes a table from pairs of seconds after start and values.
func seconds(pairs ...float64) string {
	var b strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		at := start.Add(time.Duration(pair[0] * float64(time.Second)))
		fmt.Fprintf(&b, "%s,%v\n", at.Format(time.RFC3339Nano), pair[1])
	}
	return b.String()
}

func TestGrid(t *testing.T) {
	for _, tc := range []struct {
		name  string
		pairs []float64
		step  time.Duration
		want  []float64
		note  string
	}{
		{"missing rows are gaps", []float64{0, 1, 60, 2, 240, 3}, time.Minute, []float64{1, 2, gap, gap, 3}, "2 of the 5 steps"},
		{"more gaps than rows", []float64{0, 1, 120, 2, 180, 3, 360, 4}, time.Minute, []float64{1, gap, 2, 3, gap, gap, 4}, ""},
		{"an unusual step is kept", []float64{0, 1, 61, 2, 122, 3}, 61 * time.Second, []float64{1, 2, 3}, ""},
		{"unordered", []float64{120, 3, 0, 1, 60, 2}, time.Minute, []float64{1, 2, 3}, "Sorted"},
		{"a repeat counts once", []float64{0, 1, 0, 4, 0, 1, 60, 2}, time.Minute, []float64{2.5, 2}, "Dropped 1 row"},
		{"a gap does not hide a value", []float64{0, gap, 0, 4, 60, 2}, time.Minute, []float64{4, 2}, ""},
		{"huge values average", []float64{0, 0x1p1023, 0, 0x1.8p1023, 60, 2}, time.Minute, []float64{0x1.4p1023, 2}, "Averaged 1 row"},
		{"a stray row", []float64{0, 1, 60, 2, 80, 4, 120, 5, 180, 6, 240, 7, 300, 8}, time.Minute, []float64{1, 3, 5, 6, 7, 8}, "Moved 1 row"},
		{"every row echoed", []float64{0, 1, 1, 1, 60, 2, 61, 2, 120, 3, 121, 3}, time.Minute, []float64{1, 2, 3}, ""},
		{"a late first row", []float64{25, 1, 60, 2, 120, 3, 180, 4, 240, 5}, time.Minute, []float64{1, 2, 3, 4, 5}, ""},
		{"finer than a second", []float64{0, 1, 0.25, 3, 0.5, 5, 0.75, 5, 1, 5}, time.Second, []float64{2, 5}, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := read(t, seconds(tc.pairs...), "")
			wantSeries(t, got, start, tc.step, tc.want...)
			wantNote(t, got, tc.note)
		})
	}
}

func TestDisorderDoesNotChangeTheSeries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		step := []float64{10, 15, 60, 120}[random.IntN(4)]
		jitter, missing := random.Float64()*step/5, random.Float64()/2
		want := make([]float64, 400)
		var rows []string
		for i := range want {
			if want[i] = gap; i > 0 && i < len(want)-1 && random.Float64() < missing {
				continue
			}
			want[i] = float64(random.IntN(100))
			row := seconds(float64(i)*step+jitter*(2*random.Float64()-1), want[i])
			rows = append(rows, slices.Repeat([]string{row}, 1+random.IntN(2))...)
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		wantSeries(t, read(t, strings.Join(rows, ""), ""), start, time.Duration(step)*time.Second, want...)
		if t.Failed() {
			t.Fatalf("with a step of %v s, jitter of %.1f s and %.0f%% missing", step, jitter, 100*missing)
		}
	}
}

func TestDriftingClockKeepsItsStep(t *testing.T) {
	var pairs []float64
	for i := range 1000 {
		pairs = append(pairs, float64(i)*60.1, 1)
	}
	s := read(t, seconds(pairs...), "").Series
	if !s.Start.Equal(start) || s.Step != time.Minute || len(s.Values) != 1002 {
		t.Errorf("%d steps of %v from %v; want 1002 minutes from %v", len(s.Values), s.Step, s.Start, start)
	}
}

func TestLaterValuesDoNotChangeEarlierSteps(t *testing.T) {
	for _, last := range []string{"0", "1.5", "3703.701", "1e300", "NaN", "-1", ""} {
		got := read(t, minutes(",", "1.230", "987", last), "")
		if len(got.Series.Values) != 3 {
			t.Fatalf("a last value of %q gives %v", last, got.Series.Values)
		}
		got.Series = got.Series.Slice(0, 2)
		wantSeries(t, got, start, time.Minute, 1.23, 987)
	}
}

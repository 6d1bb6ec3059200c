package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

const (
	rowFormat = "%8s  %12s   %-34s %s"
	// A row is printed when the pods change, when demand has moved by a pod, and otherwise this often.
	quietInterval = 20 * time.Second
)

// A display prints a play as it happens. It only appends lines, so it reads as well in a log.
type display struct {
	out  io.Writer
	rise time.Time
	last moment
}

func newDisplay(out io.Writer, rise time.Time) *display {
	fmt.Fprintf(out, "The rise begins at 0:00, and the play ends at %s.\n\n", clock(afterRise))
	fmt.Fprintf(out, rowFormat+"\n", "time", "demand", "ready pods: Bellows", "ready pods: HPA")
	return &display{out: out, rise: rise}
}

func (d *display) show(m moment) {
	bellows, twin := m.bellows.describe(m.demand), m.twin.describe(m.demand)
	same := bellows == d.last.bellows.describe(d.last.demand) && twin == d.last.twin.describe(d.last.demand)
	if same && math.Abs(m.demand-d.last.demand) < podCores && m.at.Sub(d.last.at) < quietInterval {
		return
	}
	d.last = m
	fmt.Fprintf(d.out, rowFormat+"\n", clock(m.at.Sub(d.rise)), fmt.Sprintf("%.1f cores", m.demand), bellows, twin)
}

func (d *display) note(text string) {
	fmt.Fprintf(d.out, "%8s  %s\n", clock(time.Since(d.rise)), text)
}

func (f fleet) String() string { return fmt.Sprintf("%d of %d", f.ready, f.ordered) }

func (f fleet) describe(demand float64) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%2d", f.ready)
	if f.ordered > f.ready {
		fmt.Fprintf(&text, " (+%d starting)", f.ordered-f.ready)
	}
	if f.short(demand) {
		text.WriteString("  UNDER CAPACITY")
	}
	return text.String()
}

func printScores(out io.Writer, s scenario, r result) {
	const format = "%-24s %8v %8v\n"
	bellows, twin := r.scores()
	fmt.Fprintf(out, "\nOver %s of %s load, which peaked at %.1f cores:\n\n", clock(r.length()), s.source, r.peakDemand())
	fmt.Fprintf(out, format, "", "Bellows", "HPA")
	fmt.Fprintf(out, format, "pods ready at the rise", bellows.readyAtRise, twin.readyAtRise)
	fmt.Fprintf(out, format, "pod-minutes", fmt.Sprintf("%.1f", bellows.podMinutes), fmt.Sprintf("%.1f", twin.podMinutes))
	fmt.Fprintf(out, format, "seconds under capacity", math.Ceil(bellows.underCapacity.Seconds()), math.Ceil(twin.underCapacity.Seconds()))
	fmt.Fprintln(out, "\nA few minutes show how it works, not what it saves: bin/bellows backtest replicas scores a whole recording.")
}

// clock writes d like -1:05.
func clock(d time.Duration) string {
	sign, seconds := "", int(d.Round(time.Second).Seconds())
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	return fmt.Sprintf("%s%d:%02d", sign, seconds/60, seconds%60)
}

func roughly(d time.Duration) string {
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	default:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	}
}

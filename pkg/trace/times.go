package trace

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// parseTimes reads a column of times, which are all written out or all numbers.
func (l layout) parseTimes(cells []cell, n *notes) ([]time.Time, error) {
	if slices.ContainsFunc(cells[:min(len(cells), headRows)], func(c cell) bool { return kindOf(c.text) == kindDate }) {
		return parseDates(cells, n)
	}
	if times, ok := parseCompact(cells, n); ok {
		return times, nil
	}
	return l.parseCounts(cells, n)
}

// parseCompact reads times such as 202601310900, if every row is one.
func parseCompact(cells []cell, n *notes) ([]time.Time, bool) {
	const layout = "20060102150405"
	times := make([]time.Time, len(cells))
	for i, c := range cells {
		if len(c.text) < len("20060102") || len(c.text) > len(layout) {
			return nil, false
		}
		t, err := time.Parse(layout[:len(c.text)], c.text)
		if err != nil || t.Year() < 1970 || t.Year() > 2100 {
			return nil, false
		}
		times[i] = t
	}
	n.add("Read the times as year, month, day and time of day, in UTC.")
	return times, true
}

// A timeUnit is what a numeric time counts.
type timeUnit struct {
	name   string
	length time.Duration
	header *regexp.Regexp
}

func newTimeUnit(name string, length time.Duration, abbreviations string) timeUnit {
	return timeUnit{name, length, regexp.MustCompile(`(?i)(^|\PL)(` + name + `?|` + abbreviations + `)($|\PL)`)}
}

// timeUnits begins with the units of Unix time, finest first.
var timeUnits = []timeUnit{
	newTimeUnit("nanoseconds", time.Nanosecond, "ns"),
	newTimeUnit("microseconds", time.Microsecond, "us|µs"),
	newTimeUnit("milliseconds", time.Millisecond, "ms|millis"),
	seconds,
	newTimeUnit("minutes", time.Minute, "mins?"),
	newTimeUnit("hours", time.Hour, "h|hrs?"),
	newTimeUnit("days", day, "d"),
}

var seconds = newTimeUnit("seconds", time.Second, "s|secs?")

// unitIn returns the unit that a header names, or else seconds.
func unitIn(header string) (timeUnit, bool) {
	for _, unit := range timeUnits {
		if unit.header.MatchString(header) {
			return unit, true
		}
	}
	return seconds, false
}

// Unix times are told by their size, because headers are wrong about them. From
// 1973 to 5138 no two units overlap.
const (
	leastUnixSeconds = 1e8
	mostUnixSeconds  = 1e11
)

// Spreadsheets count days from the end of 1899.
const (
	serialOf1970 = 25569
	serialOf2100 = 73051
)

// parseCounts reads Unix times, a spreadsheet's day numbers, or time since the
// recording began.
func (l layout) parseCounts(cells []cell, n *notes) ([]time.Time, error) {
	counts, err := countsIn(cells, l.separator)
	if err != nil {
		return nil, err
	}
	unit, origin, precision := findScale(counts, l.header.at(l.time), n)
	times := make([]time.Time, len(counts))
	for i, count := range counts {
		elapsed := (count - origin) * unit.Seconds()
		if elapsed >= mostUnixSeconds {
			return nil, cells[i].errorf("is too large for a time, or in another unit than the other rows")
		}
		whole, fraction := math.Modf(elapsed)
		times[i] = time.Unix(int64(whole), int64(fraction*1e9)).Round(precision).UTC()
	}
	return times, nil
}

func countsIn(cells []cell, separator rune) ([]float64, error) {
	for _, c := range cells {
		if _, unit, ok := splitUnit(c.text); !ok || unit != "" || strings.HasPrefix(c.text, "-") {
			return nil, c.errorf("is not a time; write it like 2026-01-31T09:00:00Z, or as Unix seconds")
		}
	}
	style, err := findNotation(cells, separator, new(notes)) // The values have the note on it.
	if err != nil {
		return nil, err
	}
	counts := make([]float64, len(cells))
	for i, c := range cells {
		counts[i], _ = style.parse(c.text)
	}
	return counts, nil
}

// findScale returns what the numbers count, the number that stands for the
// start of 1970, and how finely they can be trusted.
func findScale(counts []float64, header string, n *notes) (unit time.Duration, origin float64, precision time.Duration) {
	least, most := slices.Min(counts), slices.Max(counts)
	named, hasUnit := unitIn(header)
	for _, u := range timeUnits {
		if u.length <= time.Second && least*u.length.Seconds() >= leastUnixSeconds {
			note := fmt.Sprintf("Read the times as Unix %s", u.name)
			if hasUnit && named.length != u.length {
				note += fmt.Sprintf(", which their size shows, although the header says %s", named.name)
			}
			n.add("%s.", note)
			return u.length, 0, time.Millisecond
		}
	}
	fractional := slices.ContainsFunc(counts, func(c float64) bool { return c != math.Trunc(c) })
	dense := most-least < float64(len(counts))
	saysDays := named.length == day || strings.Contains(strings.ToLower(header), "date")
	if least > serialOf1970 && most < serialOf2100 && (saysDays || fractional && dense && !hasUnit) {
		n.add("Read the times as a spreadsheet's day numbers, in UTC.")
		return day, serialOf1970, time.Second
	}
	n.add("Read the times as %s from zero. The file gives no date, so zero is put at 1970-01-01 00:00 UTC.", named.name)
	if named.length > time.Second {
		return named.length, 0, time.Second
	}
	return named.length, 0, time.Millisecond
}

package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

const monthName = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`

// The shapes of a date. Nothing else reaches dateparse, which would supply a
// missing year or day by itself.
var (
	yearFirst   = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)
	yearLast    = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)$`)
	monthByName = regexp.MustCompile(`^(?:(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]` + monthName + `|` +
		monthName + `[-/ ](\d\d?)(?:st|nd|rd|th)?),?[-/ ](\d{4}|\d\d)$`)
)

var errNotADate = errors.New("is not a date and time; write it like 2026-01-31T09:00:00Z")

// parseDates reads a column of written times.
func parseDates(cells []cell, n *notes) ([]time.Time, error) {
	var (
		times    = make([]time.Time, len(cells))
		zoneless tally
		// Dates are read last: their order needs the whole column, and they repeat.
		dates  = make([]string, len(cells))
		clocks = make([]time.Duration, len(cells))
		order  dateOrder
		known  = map[string]time.Time{}
	)
	for i, c := range cells {
		if t, err := time.Parse(time.RFC3339, c.text); err == nil {
			times[i] = t.UTC()
			continue
		}
		if t, err := time.Parse(time.DateTime, c.text); err == nil {
			times[i] = t
			zoneless.add(&cells[i])
			continue
		}
		s := splitStamp(c.text)
		if _, seen := known[s.date]; !seen {
			if !s.hasDate() {
				return nil, c.errorf("%w", errNotADate)
			}
			known[s.date] = time.Time{}
			order.observe(c, s.date)
		}
		var err error
		if clocks[i], err = s.clock.sinceMidnight(); err != nil {
			return nil, c.errorf("%w", err)
		}
		if dates[i] = s.date; !s.clock.hasZone() {
			zoneless.add(&cells[i])
		}
	}
	dayFirst, err := order.settle(n)
	if err != nil {
		return nil, err
	}
	for i, date := range dates {
		if date == "" {
			continue
		}
		if known[date].IsZero() {
			if known[date], err = parseDate(date, dayFirst); err != nil {
				return nil, cells[i].errorf("has a date that is not in the calendar")
			}
		}
		times[i] = known[date].Add(clocks[i])
	}
	zoneless.report(n, "Took the time as UTC in %s without a zone")
	return times, nil
}

// parseDate returns the midnight in UTC of a date that has one of the shapes.
func parseDate(date string, dayFirst bool) (time.Time, error) {
	if m := yearFirst.FindStringSubmatch(date); m != nil {
		date = strings.Join(m[1:], "/")
	} else if m := yearLast.FindStringSubmatch(date); m != nil {
		date = strings.Join(m[1:], "/")
	} else if m := monthByName.FindStringSubmatch(date); m != nil {
		date = fmt.Sprintf("%s %s, %s", m[2]+m[3], m[1]+m[4], m[5])
	}
	return dateparse.ParseIn(date, time.UTC, dateparse.PreferMonthFirst(!dayFirst))
}

// A dateOrder gathers what a column shows about dates such as 01/02/2026.
type dateOrder struct {
	dayFirst, monthFirst *cell // proof of each order
	doubtful             *cell // reads differently in the two
	shortYear            *cell // may also have its year first
}

func (o *dateOrder) observe(c cell, date string) {
	m := yearLast.FindStringSubmatch(date)
	if m == nil {
		return
	}
	switch first, second := atoi(m[1]), atoi(m[2]); {
	case first > 12:
		o.dayFirst = cmp.Or(o.dayFirst, &c)
	case second > 12:
		o.monthFirst = cmp.Or(o.monthFirst, &c)
	case first != second:
		o.doubtful = cmp.Or(o.doubtful, &c)
	}
	if len(m[3]) == 2 {
		o.shortYear = cmp.Or(o.shortYear, &c)
	}
}

func (o *dateOrder) settle(n *notes) (dayFirst bool, err error) {
	const cure = "write the dates year first, like 2026-01-31"
	switch {
	case o.dayFirst != nil && o.monthFirst != nil:
		return false, o.dayFirst.errorf("has the day first, but %s has the month first; %s", o.monthFirst, cure)
	case o.monthFirst != nil:
		n.add("Read the dates month first (as on %s).", o.monthFirst)
	case o.shortYear != nil:
		return false, o.shortYear.errorf("is ambiguous: with a two-digit year, no row tells day, month and year apart; %s", cure)
	case o.dayFirst != nil:
		n.add("Read the dates day first (as on %s).", o.dayFirst)
	case o.doubtful != nil:
		return false, o.doubtful.errorf("is ambiguous: no row tells whether the day or the month comes first; %s", cure)
	}
	return o.dayFirst != nil, nil
}

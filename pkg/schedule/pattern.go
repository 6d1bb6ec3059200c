package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Lengths on a wall clock, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// starBit is how the cron library marks a field that was written as * or ?.
const starBit = 1 << 63

// A pattern is the set of wall times that an expression matches. It is never
// empty. A wall time is what a clock shows, counted in seconds as if it were
// UTC, so every day has 24 hours.
type pattern struct {
	minutes, hours, days, months, weekdays set
	// eitherDay is cron's rule that a date needs to match only one of days and
	// weekdays when both are restricted.
	eitherDay bool
}

func parsePattern(expr string) (pattern, error) {
	if strings.HasPrefix(expr, "@every") {
		return pattern{}, errors.New(`@every has no fixed times; write five cron fields such as "0/30 * * * *"`)
	}
	parsed, err := cron.ParseStandard(expr)
	if err != nil {
		return pattern{}, fmt.Errorf("is not a cron expression (minute hour day month weekday): %w", err)
	}
	spec := parsed.(*cron.SpecSchedule) // Only @every gives another type.
	p := pattern{
		minutes:   set(spec.Minute &^ starBit),
		hours:     set(spec.Hour &^ starBit),
		days:      set(spec.Dom &^ starBit),
		months:    set(spec.Month &^ starBit),
		weekdays:  set(spec.Dow &^ starBit),
		eitherDay: (spec.Dom|spec.Dow)&starBit == 0,
	}
	// The zero pattern has no dates, so only another without any is within it.
	if p.minutes == 0 || p.hours == 0 || (pattern{}).coversDates(p) {
		return pattern{}, errors.New("never comes: no date and time match it")
	}
	return p, nil
}

func (p pattern) hourly() bool {
	return p.hours == 1<<24-1
}

// covers reports whether p matches every time that q does.
func (p pattern) covers(q pattern) bool {
	return q.minutes&^p.minutes == 0 && q.hours&^p.hours == 0 && p.coversDates(q)
}

// coversDates needs no calendar: over the years every date falls on every weekday.
func (p pattern) coversDates(q pattern) bool {
	for i, length := range [...]int{31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31} {
		month, dates := time.Month(i+1), set(1<<length-1)<<1
		for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
			if dates&q.daysOn(month, weekday)&^p.daysOn(month, weekday) != 0 {
				return false
			}
		}
	}
	return true
}

// daysOn returns the days of the month that match if they fall on weekday.
func (p pattern) daysOn(month time.Month, weekday time.Weekday) set {
	switch onWeekday := p.weekdays.has(int(weekday)); {
	case !p.months.has(int(month)), !onWeekday && !p.eitherDay:
		return 0
	case onWeekday && p.eitherDay:
		return ^set(0)
	default:
		return p.days
	}
}

// next returns the first match at or after wall.
func (p pattern) next(wall int64) int64 {
	t := time.Unix(wall+minute-1, 0).UTC()
	for {
		year, month, date := t.Date()
		if !p.months.has(int(month)) {
			t = time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
			continue
		}
		if p.daysOn(month, t.Weekday()).has(date) {
			h, m, _ := t.Clock()
			if minutes := p.minutes.from(m); p.hours.has(h) && minutes != 0 {
				return wallTime(t, h, minutes.first())
			}
			if hours := p.hours.from(h + 1); hours != 0 {
				return wallTime(t, hours.first(), p.minutes.first())
			}
		}
		t = time.Unix(wallTime(t, 24, 0), 0).UTC()
	}
}

// previous returns the last match at or before wall.
func (p pattern) previous(wall int64) int64 {
	t := time.Unix(wall, 0).UTC()
	for {
		year, month, date := t.Date()
		if !p.months.has(int(month)) {
			t = time.Date(year, month, 1, 0, -1, 0, 0, time.UTC)
			continue
		}
		if p.daysOn(month, t.Weekday()).has(date) {
			h, m, _ := t.Clock()
			if minutes := p.minutes.below(m + 1); p.hours.has(h) && minutes != 0 {
				return wallTime(t, h, minutes.last())
			}
			if hours := p.hours.below(h); hours != 0 {
				return wallTime(t, hours.last(), p.minutes.last())
			}
		}
		t = time.Unix(wallTime(t, 0, -1), 0).UTC()
	}
}

// wallTime returns h:m on the date of t.
func wallTime(t time.Time, h, m int) int64 {
	nowH, nowM, nowS := t.Clock()
	return t.Unix() + int64((h-nowH)*hour+(m-nowM)*minute-nowS)
}

// A set holds the numbers from 0 to 63.
type set uint64

func (s set) has(n int) bool  { return s>>n&1 != 0 }
func (s set) from(n int) set  { return s >> n << n }
func (s set) below(n int) set { return s &^ s.from(n) }
func (s set) first() int      { return bits.TrailingZeros64(uint64(s)) }
func (s set) last() int       { return bits.Len64(uint64(s)) - 1 }

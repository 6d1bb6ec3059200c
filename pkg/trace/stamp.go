package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A stamp is a written time, taken apart. The time of day and the zone are read
// here, because dateparse takes a zone that it does not know for UTC.
type stamp struct {
	date  string // in lower case, without the weekday
	clock *clock // nil for a date alone
}

// A clock holds the parts of a time of day as they are written.
type clock struct {
	hour, minute, second, fraction, half string
	zone, sign, zoneHour, zoneMinute     string
}

var (
	stampParts = regexp.MustCompile(`^(?:(.*?)(?: at)?[ t_,@:]+)??` + // date
		`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?)?` + // time of day
		` ?([a-z]{1,5})? ?(?:([-+])(\d\d?):?(\d\d)?(?: [a-z]{3,5}| ?[(\[].*)?)?` + // zone
		`( \d{4})?$`) // the year, where date(1) puts it
	basicISO = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)`)
	weekday  = regexp.MustCompile(`^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? `)
)

func splitStamp(text string) stamp {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	text = text[len(weekday.FindString(text)):]
	if basicISO.MatchString(text) {
		text = basicISO.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6")
	}
	m := stampParts.FindStringSubmatch(text)
	if m == nil {
		return stamp{date: text}
	}
	return stamp{
		date: m[1] + m[11],
		clock: &clock{
			hour: m[2], minute: m[3], second: m[4], fraction: m[5], half: m[6],
			zone: m[7], sign: m[8], zoneHour: m[9], zoneMinute: m[10],
		},
	}
}

func (s stamp) hasDate() bool {
	return yearFirst.MatchString(s.date) || yearLast.MatchString(s.date) || monthByName.MatchString(s.date)
}

func (c *clock) hasZone() bool {
	return c != nil && (c.zone != "" || c.sign != "")
}

// sinceMidnight returns the time after the date's midnight in UTC.
func (c *clock) sinceMidnight() (time.Duration, error) {
	if c == nil {
		return 0, nil
	}
	hour, minute, second := atoi(c.hour), atoi(c.minute), atoi(c.second)
	if hour > 24 || hour == 24 && minute+second > 0 || minute > 59 || second > 60 || c.half != "" && hour > 12 {
		return 0, errors.New("has no valid time of day")
	}
	switch c.half {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	offset, err := c.offset()
	nanoseconds := atoi((c.fraction + "000000000")[:9])
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(nanoseconds) - offset, err
}

func (c *clock) offset() (time.Duration, error) {
	if c.sign == "" && c.zone != "" && c.zone != "z" && c.zone != "utc" && c.zone != "gmt" {
		return 0, fmt.Errorf("has the zone %s, and such names mean different things in different places; export in UTC or with an offset like -05:00",
			strings.ToUpper(c.zone))
	}
	hour, minute := atoi(c.zoneHour), atoi(c.zoneMinute)
	if hour > 14 || minute > 59 {
		return 0, errors.New("has no valid offset from UTC")
	}
	offset := time.Duration(hour*60+minute) * time.Minute
	if c.sign == "-" {
		return -offset, nil
	}
	return offset, nil
}

// atoi reads digits that a pattern has matched. None are zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(cmp.Or(digits, "0"))
	return n
}

package trace_test

import (
	"strings"
	"testing"
	"time"
)

// timeTable takes a header and times, separated by bars.
func timeTable(cells string) string {
	return strings.Replace(strings.ReplaceAll(cells+"|", "|", "\t1\n"), "\t1", "\tvalue", 1)
}

// spellings all hold start and the time two minutes later.
var spellings = []string{
	"time|2026-01-31 23:58:00|2026-02-01 00:00:00",
	"time|2026-01-31t23:58z|2026-01-31T24:00Z",
	"time|2026-02-01T05:28:00+05:30|2026-01-31T19:00:00-05:00",
	"time|2026-02-01T05:28:00.000+0530|2026-01-31 19:00:00,000-05",
	"time|2026-01-31 18:58:00 -0500 EST|2026-02-01 00:00:00 UTC",
	"time|2026/1/31 23:58|2026.02.01 0:00",
	"time|31/01/2026 23:58|01/02/2026 00:00",
	"time|31.1.2026, 23:58:00|1.2.2026, 00:00:00",
	"time|01-31-2026 23:58|02-01-2026 00:00",
	"time|1/31/26 11:58 PM|2/1/26 12:00\u202fa.m.",
	"time|31-Jan-26 23:58|1-FEB-2026 00:00",
	"time|January 31st, 2026 at 11:58pm|1 February 2026 00:00",
	"time|Jan 31, 2026 @ 23:58:00.000|Sun, 01 Feb 2026 00:00:00 GMT",
	"time|31/Jan/2026:23:58:00 +0000|Sun Feb  1 00:00:00 UTC 2026",
	"time|Sun Feb 01 2026 00:58:00 GMT+0100 (Central European Time)|Sun Feb 1 00:00:00 2026",
	"time|202601312358|202602010000",
	"time|20260131235800|20260201000000",
	"time|20260131T235800Z|20260201T010000+0100",
	"ts|1769903880|1769904000.000",
	"Timestamp [ms]|1769903880|1769904000",
	"time|1769903880000|1.769904e12",
	"time|1769903880000000|1769904000000000",
	"time|1769903880000000000|1769904000000000000",
	"when|46053.9986111111|46054",
	"Datum|46053,9986111111|46054",
}

func TestTimeSpellings(t *testing.T) {
	for _, times := range spellings {
		t.Run(times, func(t *testing.T) {
			wantSeries(t, read(t, timeTable(times), ""), start, 2*time.Minute, 1, 1)
		})
	}
}

func TestTimesWithoutAClockOrADate(t *testing.T) {
	zero, date := time.Unix(0, 0), time.Date(2026, time.January, 31, 0, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		times string
		start time.Time
		step  time.Duration
		note  string
	}{
		{"timestamp|0|300", zero, 5 * time.Minute, "seconds from zero"},
		{"elapsed_ms|0|15000", zero, 15 * time.Second, "milliseconds from zero"},
		{"minute|0|1", zero, time.Minute, "minutes from zero"},
		{"Time (h)|0|0.5", zero, 30 * time.Minute, "hours from zero"},
		{"day|2026-01-31|2026-02-01", date, 24 * time.Hour, "as UTC in 2 rows"},
		{"date|20260131|20260201", date, 24 * time.Hour, "year, month, day"},
		{"date|46053|46054", date, 24 * time.Hour, "day numbers"},
	} {
		t.Run(tc.times, func(t *testing.T) {
			got := read(t, timeTable(tc.times), "")
			wantSeries(t, got, tc.start, tc.step, 1, 1)
			wantNote(t, got, tc.note)
		})
	}
}

func TestBadTimes(t *testing.T) {
	for times, want := range map[string]string{
		"time|01/02/2026 10:00|01/02/2026 10:01":         `line 2: "01/02/2026 10:00" is ambiguous`,
		"time|01.02.2026|02.02.2026":                     "whether the day or the month comes first",
		"time|25/01/26|26/01/26":                         "two-digit year",
		"time|13/01/2026|01/14/2026":                     `line 2: "13/01/2026" has the day first, but line 3`,
		"time|2026-02-28|2026-02-30":                     `line 3: "2026-02-30" has a date that is not in the calendar`,
		"time|2026-01-13|2026-14-01":                     "not in the calendar",
		"time|2026-01-01 10:00|2026-01-01 10:61":         "no valid time of day",
		"time|2026-01-01 10:00|2026-01-01 13:00 AM":      "no valid time of day",
		"time|2026-01-01 10:00|2026-01-01 10:01+25:00":   "no valid offset",
		"time|2026-01-01 10:00 CST|2026-01-01 10:01 CST": "has the zone CST",
		"time|2026-01-01 10:00|Jan 1 10:01":              `line 3: "Jan 1 10:01" is not a date and time`,
		"time|0|60|1x0":                                  `line 4: "1x0" is not a time`,
		"time|0|-60":                                     `line 3: "-60" is not a time`,
		"time|1769903880|1769903940000":                  "in another unit",
	} {
		wantError(t, timeTable(times), "", want)
	}
}

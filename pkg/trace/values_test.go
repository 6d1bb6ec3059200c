package trace_test

import (
	"strings"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for _, tc := range []struct {
		name, separator, cells string
		want                   []float64
		note                   string
	}{
		{"plain", ",", "1e3|+2|.5|-0", []float64{1000, 2, 0.5, 0}, ""},
		{"three decimals in plain CSV", ",", "1.230|987", []float64{1.23, 987}, ""},
		{"three decimals between tabs", "\t", "1.234|5.670", []float64{1.234, 5.67}, "read as a decimal point"},
		{"a later row shows the comma is decimal", ";", "1,234|0,5", []float64{1.234, 0.5}, "decimal comma"},
		{"a later row shows the comma groups", ";", "1,234|0.5", []float64{1234, 0.5}, ""},
		{"a later row shows the point groups", ";", "1.234|1.234.567", []float64{1234, 1234567}, "decimal comma"},
		{"a leading zero is no group", ";", "0,125|1,250", []float64{0.125, 1.25}, "decimal comma"},
		{"both marks", ";", "1.234,5|2", []float64{1234.5, 2}, "decimal comma"},
		{"grouped whole numbers", ",", `"1,230"|987`, []float64{1230, 987}, "thousands separator"},
		{"whole numbers grouped by points", ";", "1.230|987", []float64{1230, 987}, "thousands separator"},
		{"spaces and apostrophes", ";", "1 234|1\u202f234.5|1'234", []float64{1234, 1234.5, 1234}, ""},
		{"Indian groups", ";", "12,34,567|1", []float64{1234567, 1}, ""},
		{"one unit", ",", "12 req/s|1.5 req/s", []float64{12, 1.5}, `in "req/s"`},
		{"percent", ",", "45%|5.5%", []float64{45, 5.5}, `in "%"`},
		{"nothing measured", ",", "|NaN|null|N/A|#DIV/0!|-|1|undefined", []float64{gap, gap, gap, gap, gap, gap, 1, gap}, "7 rows without a finite number"},
		{"infinite", ",", "+Inf|-inf|1e999|1", []float64{gap, gap, gap, 1}, "3 rows without a finite number"},
		{"negative", ",", "1|-2|−3", []float64{1, gap, gap}, "2 rows with a negative value"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := read(t, minutes(tc.separator, strings.Split(tc.cells, "|")...), "")
			wantSeries(t, got, start, time.Minute, tc.want...)
			wantNote(t, got, tc.note)
		})
	}
}

func TestBadNumbers(t *testing.T) {
	for _, tc := range []struct{ separator, cells, want string }{
		{";", "1,234|5,678", `line 2: "1,234" is ambiguous`},
		{";", "1.234|5.678", `line 2: "1.234" is ambiguous`},
		{"\t", "987|1.234", `line 3: "1.234" is ambiguous`},
		{",", `987|"1,234"`, `line 3: "1,234" is ambiguous`},
		{";", "1.5|2,5", `line 3: "2,5" has a decimal comma, unlike line 2`},
		{";", "1|1,2,3", `line 3: "1,2,3" is not a number`},
		{";", "1|12 34", `line 3: "12 34" is not a number`},
		{",", "1|0x10", `line 3: "0x10" is not a number`},
		{",", "900|1.2 K", `line 3: "1.2 K" is not in the same unit as line 2`},
		{",", "-1|NaN", "has no values"},
	} {
		wantError(t, minutes(tc.separator, strings.Split(tc.cells, "|")...), "", tc.want)
	}
}

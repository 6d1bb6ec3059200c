package trace_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// stamps expands T0, T1 and T2 to the first three minutes.
var stamps = strings.NewReplacer("T0", "2026-01-31T23:58:00Z", "T1", "2026-01-31T23:59:00Z", "T2", "2026-02-01T00:00:00Z").Replace

var clean = minutes(",", "1.5", "0", "3")

// exports all hold what clean does.
var exports = map[string]string{
	"semicolons":             minutes(";", "1,5", "0", "3"),
	"tabs":                   minutes("\t", "1.5", "0", "3"),
	"bars":                   minutes(" | ", "1.5", "0", "3"),
	"semicolon and tab":      minutes(";\t", "1.5", "0", "3"),
	"comma and tab":          "time,\tvalue\n1769903880,\t1.5\n1769903940,\t0\n1769904000,\t3",
	"quotes after a space":   minutes(", ", `"1,5"`, `"0"`, `"3"`),
	"Windows line ends":      strings.ReplaceAll(clean, "\n", "\r\n"),
	"old Mac line ends":      strings.ReplaceAll(clean, "\n", "\r"),
	"byte-order mark":        "\ufeff" + clean,
	"Latin-1 header":         strings.Replace(clean, "value", "d\xe9bit", 1),
	"no header":              stamps("T0,1.5\nT1,0\nT2,3"),
	"values first":           stamps("VALUE,Time\n1.5,T0\n0,T1\n3,T2\n"),
	"trailing separators":    stamps("time,value\nT0,1.5,\nT1,0,\nT2,3,\n,,\n"),
	"empty rows":             stamps("\ntime,value\n\nT0,1.5\n  \n,\nT1,0\nT2,3\n\n"),
	"title and details":      "Load of \"shop\"; January\nExported,2026-02-03\nStep,60\nTime,10:15\n\n" + clean,
	"Grafana for Excel":      stamps("sep=,\n\"Time\",\"up{job=\"\"a\"\",x=\"\"b\"\"}\"\nT0,1.5\nT1,0\nT2,3"),
	"series name first":      stamps("{job=\"a\"},Time\n1.5,T0\n0,T1\n3,T2"),
	"status code as name":    stamps("Time,200\nT0,1.5\nT1,0\nT2,3"),
	"units row":              stamps("time,value\nUTC,req/s\nT0,1.5\nT1,0\nT2,3"),
	"total below":            clean + "Total,4.5\n(3 rows)\n",
	"code fence":             "```csv\n" + clean + "```\n",
	"comments":               stamps("# 3 rows\ntime,value\nT0,1.5\n# deploy 12\nT1,0\nT2,3"),
	"two exports joined":     stamps("time,value\nT0,1.5\nT1,0\ntime,value\nT1,0\nT2,3"),
	"text and empty columns": stamps("host,time,spare,value,note\na,T0,,1.5,\"x;\ny\"\na,T1,,0,\na,T2,,3,5 of 6"),
	"data frame index":       ",at,value\n0,1769903880,1.5\n1,1769903940,0\n2,1769904000,3\n",
	"date and time apart":    "Date,Time,Load\n31/01/2026,23:58,1.5\n31/01/2026,23:59,0\n01/02/2026,00:00,3\n",
	"date beside the time":   "date,ts,v\n2026-01-31,1769903880,1.5\n2026-01-31,1769903940,0\n2026-02-01,1769904000,3\n",
	"newest first":           stamps("time,value\nT2,3\nT1,0\nT0,1.5"),
}

func TestExportsReadLikeTheCleanFile(t *testing.T) {
	for name, text := range exports {
		t.Run(name, func(t *testing.T) {
			wantSeries(t, read(t, text, ""), start, time.Minute, 1.5, 0, 3)
		})
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		wantSeries(t, read(t, text, ""), start, time.Minute, 1.5, 0, 3)
	}
}

func TestSkippedRowsAreNoted(t *testing.T) {
	wantNote(t, read(t, exports["total below"], ""), `Skipped 2 rows of titles, totals or other text (first: line 5, "Total,4.5")`)
}

func TestChoosingAColumn(t *testing.T) {
	text := stamps("Time,CPU usage,2,mem,MEM,host\nT0,1,2,3,4,a\nT1,10,20,30,40,a\n")
	for choice, first := range map[string]float64{"CPU usage": 1, " cpu_usage ": 1, "2": 2, "3": 2, "mem": 3, "MEM": 4, "5": 4} {
		wantSeries(t, read(t, text, choice), start, time.Minute, first, first*10)
	}
	wantError(t, text, "", `4 value columns; choose one by name or number with --column: 2 "CPU usage", 3 "2", 4 "mem", 5 "MEM"`)
	wantError(t, text, "Mem", `2 columns match "Mem"`)
	wantError(t, text, "1", `no value column "1"; choose from: 2 "CPU usage"`)
	wantError(t, text, "host", `line 2: "a" is not a number`)
	wantError(t, "0,1.5,Gamma,7\n600,0,,0\n", "", `2 (starts with "1.5"), 4 (starts with "7")`)
	wantError(t, stamps("T0"+strings.Repeat(",1", 40)), "", "and 10 more")
}

func TestSeriesThatBeginsLate(t *testing.T) {
	const late = 500
	got := read(t, minutes(",", append(slices.Repeat([]string{""}, late), "7")...), "")
	wantSeries(t, got, start, time.Minute, append(slices.Repeat([]float64{gap}, late), 7)...)

	two := minutes(",", append(slices.Repeat([]string{"1,"}, late), "1,7")...)
	wantError(t, strings.Replace(two, "value", "old,new", 1), "", "2 value columns")
}

func TestBadTables(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{" \n", "empty"},
		{"PK\x03\x04\x00\x00", "not text"},
		{"time,value\n", "no rows of data"},
		{"time\nT0\nT1\n", `line 2: "T0" is the only cell`},
		{"time value\n60 1.5x2\n", `line 2: "60 1.5x2" is not a row of data`},
		{"time,value\nT0,1\n", "two different times"},
		{"time,value\nT0,1\nT0,2\n", "two different times"},
		{"time,a,b\nT0,x,y\nT1,x,y\n", "none of the columns holds numbers"},
		{"cpu,memory\n5,70\n3,90\n4,80\n", "no column holds times"},
		{"id,value\n1,5\n2,3\n3,4\n", "no column holds times"},
		{"time,value\n10:00,5,1\n10:01,3,1\n", "without a date"},
		{"time,value\nT0,about 1\nT1,2\nT2,3\n", `line 2: "about 1" is not a number`},
		{"time,value\nT0,1\n,2\nT2,3\n", `line 3: ",2" has no time in column 1`},
		{"time,value\nT0,1\nT1,1,5\nT2,3\n", `line 3: "T1,1,5" has 3 cells where the table has 2`},
		{"time,value\nT0,1,5\nT1,2,5\n", "line 2"},
		{"time,value,note\nT0,1,\"oops\nT1,2,\nT2,3,\n", `line 2: "oops" opens a quote`},
		{"time,pod,value\nT0,a,1\nT0,b,2\nT1,a,1\nT1,b,2\nT2,a,1\nT2,b,2\n", "several series"},
	} {
		wantError(t, stamps(tc.text), "", stamps(tc.want))
	}
	wantError(t, stamps("time,value,note\nT0,1,\nT1,1,234,\nT2,3,\n"), "value", "has 4 cells where the table has 3")
}

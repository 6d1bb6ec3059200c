package trace

import (
	"encoding/csv"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A row is a record of a table, with the space around its cells removed.
type row struct {
	line  int
	cells []string
}

// rows yields the records that are not empty.
func rows(text string, separator rune) iter.Seq[row] {
	return func(yield func(row) bool) {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma = separator
		r.FieldsPerRecord = -1
		r.LazyQuotes = true                    // Headers such as up{job="a"} come unquoted.
		r.TrimLeadingSpace = separator != '\t' // It would take empty cells for space.
		for {
			cells, err := r.Read()
			if err != nil {
				return // With these settings the only error is the end of the text.
			}
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			line, _ := r.FieldPos(0)
			if next := (row{line: line, cells: cells}); next.width() > 0 && !yield(next) {
				return
			}
		}
	}
}

// at returns cell i, which is empty if the row is too short.
func (r row) at(i int) string {
	if i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// width counts the cells up to the last one that is not empty.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// whole returns the row as one cell, for messages.
func (r row) whole(separator rune) cell {
	return cell{line: r.line, text: strings.Join(r.cells[:r.width()], string(separator))}
}

// A kind is what a cell looks like.
type kind int

const (
	kindText kind = iota
	kindGap
	kindNumber
	kindDate  // with or without a time of day
	kindClock // a time of day alone
)

// A census counts cells by kind.
type census [kindClock + 1]int

// longestStamp spares the patterns from prose, and from rows split at the wrong separator.
const longestStamp = 80

func kindOf(text string) kind {
	if isGap(text) {
		return kindGap
	}
	if len(text) > longestStamp || !hasDigit(text) {
		return kindText
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return kindNumber
	}
	switch s := splitStamp(text); {
	case s.date == "" && s.clock != nil:
		return kindClock
	case s.hasDate():
		return kindDate
	}
	if _, _, ok := splitUnit(text); ok {
		return kindNumber
	}
	return kindText
}

func hasDigit(text string) bool {
	return strings.ContainsAny(text, "0123456789")
}

func (r row) census() census {
	var c census
	for _, text := range r.cells {
		c[kindOf(text)]++
	}
	return c
}

// isData tells a measurement from a title, a header or a line such as "Step,60".
func (r row) isData() bool {
	c := r.census()
	if len(r.cells) < 2 || c[kindDate] == 0 && r.namesTime() {
		return false
	}
	filled := c[kindNumber] + c[kindDate]
	return filled >= 2 || filled == 1 && c[kindText] == 0 && c[kindGap] > 0 && r.width() > 1
}

func (r row) namesTime() bool {
	return slices.ContainsFunc(r.cells, isTimeName)
}

package trace

import (
	"errors"
	"slices"
	"strings"
)

// headRows is how much of a file is searched for the table's beginning.
const headRows = 200

// separators are in order of preference. The comma is last, since it also
// occurs inside numbers and dates.
const separators = ";\t|,"

// A layout says where in a file the table is, and where its times are.
type layout struct {
	separator rune
	header    row // without cells if there is none
	first     row // of the data
	width     int // the most cells in a usual row of data
	time      int
	clock     int // the times of day if they are apart from the dates, else noColumn
}

const noColumn = -1

func findLayout(text string) (layout, error) {
	var (
		l          layout
		head, data []row
	)
	for _, separator := range separators {
		h := firstRows(text, separator)
		if d := dataRows(h); len(d) > len(data) {
			l.separator, head, data = separator, h, d
		}
	}
	if len(data) == 0 {
		return layout{}, noTableError(text)
	}
	above := head[:slices.IndexFunc(head, func(r row) bool { return r.line == data[0].line })]
	l.header, l.first = findHeader(above), data[0]
	// A row that is damaged, or has no value yet, still belongs to the table.
	for _, r := range slices.Backward(above) {
		c := r.census()
		if r.line <= l.header.line || c[kindDate]+c[kindNumber] == 0 || l.header.cells == nil && kindOf(r.at(0)) != kindDate {
			break
		}
		l.first = r
	}
	widths := make([]int, len(data))
	for i, r := range data {
		widths[i] = len(r.cells)
	}
	width, _ := mode(widths)
	l.width = max(width, len(l.header.cells))

	var err error
	l.time, l.clock, err = findTimes(l.header, data, l.width)
	return l, err
}

func firstRows(text string, separator rune) []row {
	var head []row
	for r := range rows(text, separator) {
		if head = append(head, r); len(head) == headRows {
			break
		}
	}
	return head
}

// dataRows returns the rows with a time and a value. Where there are none, it
// settles for dated rows, as in an export that begins before its series does.
func dataRows(head []row) []row {
	data := slices.DeleteFunc(slices.Clone(head), func(r row) bool { return !r.isData() })
	if len(data) > 0 {
		return data
	}
	return slices.DeleteFunc(slices.Clone(head), func(r row) bool {
		c := r.census()
		return len(r.cells) < 2 || c[kindDate]+c[kindNumber] == 0 || kindOf(r.at(0)) == kindText
	})
}

// findHeader takes the nearest row that names the times, since rows of units or
// groups may stand on either side of it. Failing that, the nearest row of words.
func findHeader(above []row) row {
	var header row
	for _, r := range slices.Backward(above) {
		c := r.census()
		switch {
		case r.width() < 2 || c[kindDate]+c[kindClock] > 0:
		case r.namesTime():
			return r
		case header.cells == nil && c[kindNumber] == 0:
			header = r
		}
	}
	return header
}

func noTableError(text string) error {
	const want = `rows need a time and a value, as in "2026-01-31T09:00:00Z,12.5", separated by a comma, semicolon, tab or bar`
	line := 0
	for content := range strings.Lines(text) {
		if line++; hasDigit(content) {
			c := cell{line: line, text: strings.TrimSpace(content)}
			if k := kindOf(c.text); k == kindDate || k == kindNumber {
				return c.errorf("is the only cell of its row: %s", want)
			}
			return c.errorf("is not a row of data: %s", want)
		}
	}
	return errors.New("the file has no rows of data: " + want)
}

// valueColumns returns the columns that do not hold the times.
func (l layout) valueColumns() columns {
	var cs columns
	for i := range l.width {
		if i != l.time && i != l.clock {
			cs = append(cs, column{index: i, name: l.header.at(i), example: l.first.at(i)})
		}
	}
	return cs
}

// timeCell returns the row's date and time as one cell.
func (l layout) timeCell(r row) cell {
	if l.clock == noColumn {
		return cell{line: r.line, text: r.at(l.time)}
	}
	return cell{line: r.line, text: strings.TrimSpace(r.at(l.time) + " " + r.at(l.clock))}
}

// checkWidth catches a number that its own comma has split in two, which would
// otherwise lose its end without a sign.
func (l layout) checkWidth(r row, value column) error {
	named := l.width
	if l.header.cells != nil {
		named = l.header.width()
	}
	split := len(r.cells) > l.width && value.index < named-1
	if r.width() <= named && !split || value.index >= named {
		return nil
	}
	return r.whole(l.separator).errorf(
		"has %d cells where the table has %d; put quotes around any number or text that contains %q",
		len(r.cells), named, l.separator)
}

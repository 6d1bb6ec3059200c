package trace

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A notation is a way to write numbers: 1,234.5 or 1.234,5. Both may also group
// digits with spaces or apostrophes.
type notation struct {
	decimal, groupMarks string
	grouped             *regexp.Regexp // a number whose digits are grouped
}

var (
	decimalPoint = newNotation(".", ",")
	decimalComma = newNotation(",", ".")
)

func newNotation(decimal, group string) notation {
	group += "'’ \u00a0\u2009\u202f"
	mark := "[" + group + "]"
	// Groups of two before the last are Indian usage, as in 12,34,567.
	whole := `[1-9](\d{0,2}(` + mark + `\d{3})*|\d?(` + mark + `\d\d)+)` + mark + `\d{3}`
	return notation{decimal, group, regexp.MustCompile(`^[-+]?` + whole + `([` + decimal + `]\d*)?$`)}
}

// parse reads text, and reports whether it is a number in this notation.
func (s notation) parse(text string) (float64, bool) {
	if strings.ContainsFunc(text, s.isGroupMark) {
		if !s.grouped.MatchString(text) {
			return 0, false
		}
		text = strings.Join(strings.FieldsFunc(text, s.isGroupMark), "")
	}
	v, err := strconv.ParseFloat(strings.Replace(text, s.decimal, ".", 1), 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange) // Too large is infinite, and so a gap.
}

func (s notation) isGroupMark(r rune) bool {
	return (r < '0' || r > '9') && strings.ContainsRune(s.groupMarks, r)
}

// findNotation returns the notation in which all the numbers can be read.
func findNotation(numbers []cell, separator rune, n *notes) (notation, error) {
	var pointOnly, commaOnly, doubtful, padded, bare *cell
	for i := range numbers {
		c := &numbers[i]
		byPoint, pointOK := decimalPoint.parse(c.text)
		if pointOK && pointOnly != nil {
			continue
		}
		switch byComma, commaOK := decimalComma.parse(c.text); {
		case !pointOK && !commaOK:
			return notation{}, c.errorf("is not a number; correct it, or empty the cell to make it a gap")
		case !commaOK:
			pointOnly = c
		case !pointOK:
			commaOnly = c
		case byPoint == byComma:
			bare = c
		default:
			doubtful = cmp.Or(doubtful, c)
			if strings.HasSuffix(c.text, "0") {
				padded = c
			}
		}
		if pointOnly != nil && commaOnly != nil {
			return notation{}, commaOnly.errorf("has a decimal comma, unlike %s; write all numbers one way", pointOnly)
		}
	}
	switch {
	case commaOnly != nil:
		n.add("Read the numbers with a decimal comma (as on %s).", commaOnly)
		return decimalComma, nil
	case pointOnly != nil || doubtful == nil:
		return decimalPoint, nil
	}
	return settleDoubt(*doubtful, separator, padded != nil, bare != nil, n)
}

// settleDoubt decides a column in which every mark has three digits after it.
// padded says that one such number ends in 0, and bare that one has no mark.
func settleDoubt(c cell, separator rune, padded, bare bool, n *notes) (notation, error) {
	hasPoint := strings.Contains(c.text, ".")
	switch {
	case hasPoint && separator == ',':
		return decimalPoint, nil // Plain CSV.
	case padded && bare:
		// A program that pads 1,23 to 1,230 would also pad 987 to 987,000.
		n.add("Read the mark in the numbers as a thousands separator (as on %s).", c)
		if hasPoint {
			return decimalComma, nil
		}
		return decimalPoint, nil
	case hasPoint && separator != ';' && !bare:
		n.add("Every number has three digits after a point, which is read as a decimal point (as on %s).", c)
		return decimalPoint, nil
	}
	return notation{}, c.errorf("is ambiguous: its mark may be a decimal mark or a thousands separator, and no other row tells; " +
		"export comma-separated values with a decimal point and no thousands separators")
}

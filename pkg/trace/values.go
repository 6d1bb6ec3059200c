package trace

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// gapWords are what exports write where nothing was measured.
var gapWords = []string{
	"", "-", "--", "–", "—", "?", `\n`, "na", "n/a", "<na>", "nan", "-nan", "null", "nil", "<nil>", "none", "undefined",
	"no data", "missing", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞",
}

// spreadsheetError matches #N/A, #DIV/0! and their translations.
var spreadsheetError = regexp.MustCompile(`^#(N/?[AVD]|[\pL/0]+[!?])$`)

func isGap(text string) bool {
	if text != "" && '0' <= text[0] && text[0] <= '9' {
		return false
	}
	return slices.Contains(gapWords, strings.ToLower(text)) || spreadsheetError.MatchString(text)
}

var numberWithUnit = regexp.MustCompile(`^([-+−]?[.,]?\d(?:[\d.,'’\p{Zs}]*\d)?\.?(?:[eE][-+]?\d+)?)\p{Zs}*([\pL%/][\pL%/ ]*)?$`)

// splitUnit separates "1,200.5 req/s" into its number and its unit.
func splitUnit(text string) (number, unit string, ok bool) {
	if strings.Trim(text, "0123456789.,") == "" && !strings.HasSuffix(text, ",") {
		return text, "", hasDigit(text)
	}
	m := numberWithUnit.FindStringSubmatch(text)
	if m == nil {
		return "", "", false
	}
	return strings.Replace(m[1], "−", "-", 1), m[2], true
}

// parseValues reads a column of numbers, with NaN for its gaps. All must be in
// one unit: Grafana's "900" and "1.2 K" are too rounded to be worth converting.
func parseValues(cells []cell, separator rune, n *notes) ([]float64, error) {
	var (
		numbers = make([]cell, 0, len(cells))
		first   cell
		unit    string
	)
	for _, c := range cells {
		if isGap(c.text) {
			continue
		}
		number, u, ok := splitUnit(c.text)
		switch {
		case !ok:
			return nil, c.errorf("is not a number; correct it, or empty the cell to make it a gap")
		case len(numbers) == 0:
			first, unit = c, u
		case u != unit:
			return nil, c.errorf("is not in the same unit as %s; export plain numbers (in Grafana, turn off Formatted data)", first)
		}
		numbers = append(numbers, cell{line: c.line, text: number})
	}
	if unit != "" {
		n.add("The values are in %s, and are used as written.", quote(unit))
	}
	style, err := findNotation(numbers, separator, n)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(cells))
	for i, c := range cells {
		values[i] = math.NaN()
		if !isGap(c.text) {
			values[i], _ = style.parse(numbers[0].text)
			numbers = numbers[1:]
		}
	}
	return values, nil
}

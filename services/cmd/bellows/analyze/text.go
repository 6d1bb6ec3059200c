package analyze

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
)

const lineWidth = 100

// preamble says what was read and which settings are in force.
func preamble(title string, facts []backtest.Fact, notes []string) string {
	text := title + "\n"
	for _, fact := range facts {
		text += wrap(fmt.Sprintf("  %-15s", fact.Name), fact.Value)
	}
	for _, note := range notes {
		text += wrap(fmt.Sprintf("  %-15s", "Note"), note)
	}
	return text
}

// wrap breaks a paragraph into lines, which hang from the lead of the first.
func wrap(lead, paragraph string) string {
	var done string
	line, gap := lead, ""
	for word := range strings.FieldsSeq(paragraph) {
		if gap != "" && utf8.RuneCountInString(line+gap+word) > lineWidth {
			done += line + "\n"
			line, gap = strings.Repeat(" ", len(lead)), ""
		}
		line, gap = line+gap+word, " "
	}
	return done + line + "\n"
}

func writeJSON(out io.Writer, document any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// timeName matches headers such as "ts", "Date/Time" and "Timestamp [ms]".
var timeName = regexp.MustCompile(`(?i)^[#_@ ]*(t|ts|ds|date|epoch|seconds|(date|unix)?[ _/-]?time[ _]?(stamp)?)([ _](s|ms|utc)| ?[(\[].*)?$`)

func isTimeName(name string) bool {
	return timeName.MatchString(name)
}

// Evidence that a column holds the times, weakest first.
const (
	noEvidence      = iota
	comesFirst      // in a table without a header
	mentionsTime    // but so does "response_time"
	runsInOrder     // but so does a counter
	holdsDates      // which a finer column may accompany
	namedAsTime     // and holds numbers
	holdsTimestamps // dates with times of day
)

// findTimes returns the column of times, and that of the times of day if a
// table keeps them apart from its dates.
func findTimes(header row, data []row, width int) (times, clock int, err error) {
	kinds := make([]kind, width)
	for i := range kinds {
		kinds[i] = columnKind(data, i)
	}
	clock = slices.Index(kinds, kindClock)
	best := noEvidence
	for i, k := range kinds {
		evidence := noEvidence
		switch {
		case k == kindDate && (clock != noColumn || hasClock(data, i)):
			evidence = holdsTimestamps
		case k == kindDate:
			evidence = holdsDates
		case k == kindNumber && clock == noColumn:
			evidence = numberEvidence(header, data, i)
		}
		if evidence > best {
			best, times = evidence, i
		}
	}
	switch {
	case best == noEvidence && clock != noColumn:
		return 0, 0, cell{line: data[0].line, text: data[0].at(clock)}.errorf("is a time of day without a date; export the dates too")
	case best == noEvidence:
		return 0, 0, fmt.Errorf(`line %d: no column holds times; write them like 2026-01-31T09:00:00Z, or as seconds under the header "time"`, data[0].line)
	case hasClock(data, times):
		clock = noColumn
	}
	return times, clock, nil
}

// columnKind returns the commonest kind of the cells that are filled.
func columnKind(data []row, i int) kind {
	var c census
	for _, r := range data {
		c[kindOf(r.at(i))]++
	}
	c[kindGap] = 0
	return kind(slices.Index(c[:], slices.Max(c[:])))
}

func hasClock(data []row, i int) bool {
	return slices.ContainsFunc(data, func(r row) bool { return splitStamp(r.at(i)).clock != nil })
}

func numberEvidence(header row, data []row, i int) int {
	name := header.at(i)
	var rises, falls, byOne int
	for j := 1; j < len(data); j++ {
		before, _ := strconv.ParseFloat(data[j-1].at(i), 64)
		after, _ := strconv.ParseFloat(data[j].at(i), 64)
		switch {
		case after == before+1 && after <= float64(len(data)):
			byOne++
			rises++
		case after > before:
			rises++
		case after < before:
			falls++
		}
	}
	_, hasUnit := unitIn(name)
	switch pairs := len(data) - 1; {
	case isTimeName(name):
		return namedAsTime
	case pairs > 0 && byOne == pairs && !hasUnit:
		return noEvidence // Row numbers say nothing about the step.
	case pairs > 0 && max(rises, falls)*10 >= pairs*9:
		return runsInOrder
	case strings.Contains(strings.ToLower(name), "time"):
		return mentionsTime
	case header.cells == nil && i == 0:
		return comesFirst
	}
	return noEvidence
}

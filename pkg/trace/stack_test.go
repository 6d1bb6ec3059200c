package trace_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// labelled writes a table whose row i has the given second and label.
func labelled(row func(i int) (second int, label any)) string {
	var text strings.Builder
	text.WriteString("time,zone,pod,value\n")
	for i := range 600 {
		second, label := row(i)
		fmt.Fprintf(&text, "%d,eu,%v,5\n", 1769850000+second, label)
	}
	return text.String()
}

func TestAStackedTableIsRefusedByItsLabel(t *testing.T) {
	pods := []string{"a", "b", "c", "d", "e"}
	for name, row := range map[string]func(int) (int, any){
		"equal values":        func(i int) (int, any) { return i / 2 * 300, pods[i%2] },
		"seconds apart":       func(i int) (int, any) { return i/2*300 + i%2*7, pods[i%2] },
		"five seconds apart":  func(i int) (int, any) { return i/5*3600 + i%5*7, pods[i%5] },
		"half a step apart":   func(i int) (int, any) { return i * 30, pods[i%2] },
		"one after the other": func(i int) (int, any) { return i%300*60 + i/300*7, pods[i/300] },
		"a brief second pod":  func(i int) (int, any) { return i%550*60 + i/550*7, pods[i/550] },
		"numbered":            func(i int) (int, any) { return i/2*300 + i%2*7, i % 2 },
	} {
		t.Run(name, func(t *testing.T) { wantError(t, labelled(row), "value", `several series, which "pod" tells apart`) })
	}
}

func TestAnAnnotationIsNoStack(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 2)), []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	for name, row := range map[string]func(int) (int, any){
		"two at random":        func(i int) (int, any) { return i * 60, words[random.IntN(2)] },
		"many at random":       func(i int) (int, any) { return i * 60, words[random.IntN(7)] },
		"a pod that took over": func(i int) (int, any) { return i*60 + i/100*7, words[i/100] },
		"the weekday":          func(i int) (int, any) { return i * 86400, words[i%7] },
		"the working hour":     func(i int) (int, any) { return i/8*86400 + i%8*3600, i % 8 },
		"the second":           func(i int) (int, any) { return i * 15, i % 4 * 15 },
		"repeated rows":        func(i int) (int, any) { return i / 2 * 60, words[i/100] },
	} {
		t.Run(name, func(t *testing.T) { read(t, labelled(row), "value") })
	}
}

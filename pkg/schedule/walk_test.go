package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/bellows-autoscaler/bellows/pkg/schedule"
)

// A watcher follows an expression on a wall clock, minute by minute. It leaves
// matching to the cron library, in UTC where no clock change can mislead it.
type watcher struct {
	schedule cron.Schedule
	hourly   bool
	next     time.Time // the first match that has not been seen
}

func newWatcher(t *testing.T, expr string, wall time.Time) *watcher {
	s, err := cron.ParseStandard("TZ=UTC " + expr)
	if err != nil {
		t.Fatal(err)
	}
	return &watcher{schedule: s, hourly: strings.Fields(expr)[1] == "*", next: s.Next(wall)}
}

// sees is called once for each minute that the clock shows or jumps over.
func (w *watcher) sees(wall time.Time) bool {
	if !wall.Equal(w.next) {
		return false
	}
	w.next = w.schedule.Next(wall)
	return true
}

// walk returns whether the window is open in each of n minutes, if it was
// closed before them.
func walk(t *testing.T, start, end string, from time.Time, n int) []bool {
	wallAt := func(i int) time.Time {
		local := from.Add(time.Duration(i) * time.Minute)
		_, offset := local.Zone()
		return local.UTC().Add(time.Duration(offset) * time.Second)
	}
	starts, ends := newWatcher(t, start, wallAt(-1)), newWatcher(t, end, wallAt(-1))
	states := make([]bool, n)
	open, owed := false, 0
	for i := range n {
		before, now := wallAt(i-1), wallAt(i)
		if !now.After(before) {
			before = now.Add(-time.Minute)
			for _, w := range []*watcher{starts, ends} {
				if w.hourly {
					w.next = w.schedule.Next(before)
				}
			}
		}
		var started time.Time
		for wall := before.Add(time.Minute); !wall.After(now); wall = wall.Add(time.Minute) {
			if ends.sees(wall) && open {
				open = false
				if !started.IsZero() && !starts.hourly && now.Sub(before) < 24*time.Hour {
					owed = int(wall.Sub(started).Minutes())
				}
			}
			if starts.sees(wall) {
				open, started, owed = true, wall, 0
			}
		}
		states[i] = open || owed > 0
		owed--
	}
	return states
}

func TestAtAgreesWithAMinuteWalk(t *testing.T) {
	// Each zone's clock changes within a day of the date.
	changes := []struct{ zone, date string }{
		{"UTC", "2028-02-29"},
		{"America/New_York", "2026-03-08"}, {"America/New_York", "2026-11-01"},
		{"America/New_York", "2040-12-31"}, {"America/New_York", "2101-03-13"},
		{"Europe/Dublin", "2026-03-29"}, {"Europe/Dublin", "2026-10-25"},
		{"Australia/Lord_Howe", "2026-04-05"}, {"Australia/Lord_Howe", "2026-10-04"},
		{"America/Havana", "2026-03-08"}, {"America/Havana", "2026-11-01"},
		{"America/Santiago", "2026-04-05"}, {"America/Santiago", "2026-09-06"},
		{"Antarctica/Troll", "2026-03-29"}, {"Antarctica/Troll", "2026-10-25"},
		{"Pacific/Chatham", "2026-04-05"}, {"Pacific/Chatham", "2026-09-27"},
		{"Asia/Kathmandu", "1986-01-01"}, {"Asia/Pyongyang", "2018-05-05"},
		{"Pacific/Apia", "2011-12-30"}, {"Pacific/Kwajalein", "1969-09-30"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	expression := func() string {
		return strings.Join([]string{
			pick("0", "0", "15", "30", "45", "59", "0/30", "10,40", "*/20", "5-7"),
			pick("*", "0", "1", "2", "2", "3", "23", "1-3", "0,2", "*/2", "12"),
			pick("*", "*", "*", "*", "*/2", "1-10"),
			"*",
			pick("*", "*", "*", "0", "6", "1-5", "0,5,6"),
		}, " ")
	}
	for _, change := range changes {
		t.Run(fmt.Sprint(change.zone, " ", change.date), func(t *testing.T) {
			zone, err := time.LoadLocation(change.zone)
			if err != nil {
				t.Fatal(err)
			}
			from := utc(t, change.date+" 00:00").AddDate(0, 0, -4).In(zone)
			compared := 0
			for range 60 {
				start, end := expression(), expression()
				w, err := schedule.Parse(start, end, change.zone)
				if err != nil {
					continue
				}
				states := walk(t, start, end, from, 7*24*60)
				// The walk knows the state only from its first start on.
				for i := slices.Index(states, true); i >= 0; compared++ {
					length := slices.Index(states[i:], !states[i])
					if length < 0 {
						break
					}
					want := from.Add(time.Duration(i+length) * time.Minute)
					for _, minute := range []int{i, i + random.IntN(length), i + length - 1} {
						at := from.Add(time.Duration(minute) * time.Minute)
						if open, until := w.At(at); open != states[i] || !until.Equal(want) {
							t.Fatalf("from %q to %q: At(%v) = %t, %v; want %t, %v", start, end, at, open, until, states[i], want)
						}
					}
					i += length
				}
			}
			if compared < 100 {
				t.Errorf("only %d changes were compared", compared)
			}
		})
	}
}

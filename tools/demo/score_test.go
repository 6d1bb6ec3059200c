package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

var surge = result{rise: noon, moments: []moment{
	{noon.Add(-time.Minute), 2, fleet{6, 2}, fleet{3, 3}},
	{noon.Add(-30 * time.Second), 2, fleet{6, 6}, fleet{3, 3}},
	{noon.Add(15 * time.Second), 6, fleet{6, 6}, fleet{9, 3}},
	{noon.Add(45 * time.Second), 6.5, fleet{6, 6}, fleet{9, 9}},
	{noon.Add(time.Minute), 6.6, fleet{6, 6}, fleet{9, 9}},
}}

func TestStartingPodsCostButDoNotServe(t *testing.T) {
	bellows, twin := surge.scores()
	if want := (score{podMinutes: 12, underCapacity: 15 * time.Second, readyAtRise: 6}); bellows != want {
		t.Errorf("Bellows scored %+v, want %+v", bellows, want)
	}
	if want := (score{podMinutes: 10.5, underCapacity: 30 * time.Second, readyAtRise: 3}); twin != want {
		t.Errorf("the twin scored %+v, want %+v", twin, want)
	}
}

func TestTheDisplayShowsChanges(t *testing.T) {
	var out strings.Builder
	d := display{out: &out, rise: noon}
	for _, m := range surge.moments {
		d.show(m)
	}
	want := `
   -1:00     2.0 cores    2 (+4 starting)                    3
   -0:30     2.0 cores    6                                  3
    0:15     6.0 cores    6                                  3 (+6 starting)  UNDER CAPACITY
    0:45     6.5 cores    6  UNDER CAPACITY                  9
`
	if diff := cmp.Diff(want, "\n"+out.String()); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

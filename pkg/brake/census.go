package brake

import (
	"maps"
	"slices"
	"time"
)

// A Census is the sightings of all the workloads, by namespace.
type Census map[string][]Sighting

// A Tally counts workloads.
type Tally struct {
	Watched, Dropping, Held int32
}

// Total counts the whole fleet.
func (c Census) Total() Tally { return c.tally("", time.Time{}) }

// tally counts one namespace, or all for the empty one. Drops that began before since are left out.
func (c Census) tally(namespace string, since time.Time) (t Tally) {
	if namespace != "" {
		c = Census{namespace: c[namespace]}
	}
	for _, sightings := range c {
		for _, s := range sightings {
			if s.Watched {
				t.Watched++
			}
			if s.Dropping && !s.Since.Before(since) {
				t.Dropping++
			}
			if s.Held {
				t.Held++
			}
		}
	}
	return t
}

// collapse reports whether the drops since a time call for the brake. Unless the fleet
// also drops without its worst namespace, it names that one: a tenant brakes only itself.
func (s Settings) collapse(c Census, since time.Time) (all Tally, namespace string, ok bool) {
	all = c.tally("", since)
	if int(all.Dropping) < s.MinWorkloads || !reaches(all.Dropping, all.Watched, s.Share) {
		return all, "", false
	}
	var worst Tally
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if t := c.tally(name, since); t.Dropping > worst.Dropping {
			worst, namespace = t, name
		}
	}
	if reaches(all.Dropping-worst.Dropping, all.Watched-worst.Watched, s.Share) {
		namespace = ""
	}
	return all, namespace, true
}

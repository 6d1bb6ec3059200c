// Package portrait says how many replicas a workload's load needs over time.
// Parse turns a spec into a Recipe, and Compose turns what its metrics ask for
// into a Portrait.
package portrait

import (
	"slices"
	"time"
)

// A Point is a replica count from an instant on. The zero time has no beginning.
type Point struct {
	Time     time.Time
	Replicas int32
}

// A Curve is points in ascending order of time. Each lasts until the next.
type Curve []Point

// At returns the count at t, and when it next changes, which is zero for never.
// Before the first point there is no count.
func (c Curve) At(t time.Time) (replicas int32, until time.Time, ok bool) {
	next := slices.IndexFunc(c, func(p Point) bool { return p.Time.After(t) })
	if next < 0 {
		next = len(c)
	} else {
		until = c[next].Time
	}
	if next == 0 {
		return 0, until, false
	}
	return c[next-1].Replicas, until, true
}

// Highest returns the curve that is at every instant the highest of the given ones.
func Highest(curves ...Curve) Curve {
	points := slices.Concat(curves...)
	slices.SortFunc(points, func(a, b Point) int { return a.Time.Compare(b.Time) })
	for i := range points {
		for _, curve := range curves {
			replicas, _, _ := curve.At(points[i].Time)
			points[i].Replicas = max(points[i].Replicas, replicas)
		}
	}
	return slices.CompactFunc(points, func(a, b Point) bool { return a.Replicas == b.Replicas })
}

// A Portrait is a workload's need for replicas.
type Portrait struct {
	// Known says that the curve follows from all the metrics, and that those
	// are fresh. Otherwise it may raise a count, and nothing may lower one.
	Known bool
	// Message says why. It is the same for as long as the situation is, so that conditions can carry it.
	Message string
	Curve   Curve
	// Expires is when the curve becomes void. It is zero while the curve is kept up to date.
	Expires time.Time
}

// At is Curve.At, within the portrait's life.
func (p Portrait) At(t time.Time) (replicas int32, until time.Time, ok bool) {
	if p.Expires.IsZero() {
		return p.Curve.At(t)
	}
	if !t.Before(p.Expires) {
		return 0, time.Time{}, false
	}
	replicas, until, ok = p.Curve.At(t)
	if until.IsZero() || p.Expires.Before(until) {
		until = p.Expires
	}
	return replicas, until, ok
}

// ShelfLife is the least time for which a count outlives its metrics.
const ShelfLife = 5 * time.Minute

// Stale returns what is left of a portrait that could not be renewed from a
// given time on. A forecast still runs to its end.
func (p Portrait) Stale(since time.Time, shelfLife time.Duration, why string) Portrait {
	p.Known, p.Message = false, why
	if p.Expires.IsZero() && len(p.Curve) > 0 {
		if last := p.Curve[len(p.Curve)-1].Time; last.After(since) {
			since = last
		}
		p.Expires = since.Add(shelfLife).Truncate(time.Second)
	}
	return p
}

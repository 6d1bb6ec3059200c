package backtest

import "math/bits"

// A slidingMax gives the largest of the last few values in constant time, on
// average. It keeps only the values that may yet be the largest, in falling order.
type slidingMax struct {
	span       int
	pushed     int
	head, tail int
	ring       []candidate // its length is a power of two, so a mask wraps an index
}

type candidate struct {
	at    int
	value int32
}

func newSlidingMax(span int) slidingMax {
	return slidingMax{span: span, ring: make([]candidate, 1<<bits.Len(uint(span)))}
}

// push adds a value and returns the largest of the last span.
func (s *slidingMax) push(value int32) int32 {
	mask := len(s.ring) - 1
	for s.tail > s.head && s.ring[(s.tail-1)&mask].value <= value {
		s.tail--
	}
	s.ring[s.tail&mask] = candidate{at: s.pushed, value: value}
	s.tail++
	if s.pushed-s.ring[s.head&mask].at >= s.span {
		s.head++
	}
	s.pushed++
	return s.ring[s.head&mask].value
}

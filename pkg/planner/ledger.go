package planner

// ledgerSpan is short enough for a replay of history to recover it in full.
const ledgerSpan = 7 * day

// An outcome is how the ready pods met one step's demand.
type outcome uint8

const (
	unscored outcome = iota
	served
	short
)

// A ledger counts the outcomes of the last ledgerSpan.
type ledger struct {
	ring   []outcome
	oldest int
	counts [short + 1]int
}

func newLedger(config Config) ledger {
	steps := config.steps(ledgerSpan)
	return ledger{ring: make([]outcome, steps), counts: [short + 1]int{unscored: steps}}
}

func (l *ledger) add(o outcome) {
	l.counts[l.ring[l.oldest]]--
	l.counts[o]++
	l.ring[l.oldest] = o
	l.oldest = (l.oldest + 1) % len(l.ring)
}

func (l *ledger) scored() int   { return l.counts[served] + l.counts[short] }
func (l *ledger) risk() float64 { return float64(l.counts[short]) / float64(max(1, l.scored())) }

package brake

import (
	"slices"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
)

const (
	// lookback is what "sudden" and "at once" mean. A built-in forecast looks
	// further ahead, so all its outlooks of this span cover the present.
	lookback = 10 * time.Minute
	// leeway is how much earlier than announced a decline may come. It also
	// covers the first two steps of a forecast, which repeat its present order.
	leeway = 3 * portrait.Step
)

// An outlook is a curve that a portrait had for a time.
type outlook struct {
	curve portrait.Curve
	from  time.Time
	// replaced is zero for the last. That one stands through an outage, whose first readings are often partial.
	replaced time.Time
}

// outlooks are those of the lookback, oldest first.
type outlooks []outlook

func (o outlooks) with(p portrait.Portrait, now time.Time) outlooks {
	same := func(a, b portrait.Point) bool { return a.Replicas == b.Replicas && a.Time.Equal(b.Time) }
	if last := len(o) - 1; p.Known && (last < 0 || !slices.EqualFunc(o[last].curve, p.Curve, same)) {
		if o = append(slices.Clone(o), outlook{curve: p.Curve, from: now}); last >= 0 {
			o[last].replaced = now
		}
	}
	for len(o) > 1 && now.Sub(o[0].replaced) > lookback {
		o = o[1:]
	}
	return o
}

// expected returns the most that any outlook foresaw for now.
func (o outlooks) expected(now time.Time) (most int32) {
	for _, one := range o {
		most = max(most, lowest(one.curve, now, now.Add(leeway)))
	}
	return most
}

// peak returns the most that the portrait asked for at any time of the lookback.
func (o outlooks) peak(now time.Time) (most int32) {
	for _, one := range o {
		at := now.Add(-lookback)
		if one.from.After(at) {
			at = one.from
		}
		asked, _, _ := one.curve.At(at)
		most = max(most, asked)
	}
	return most
}

func lowest(curve portrait.Curve, from, to time.Time) int32 {
	least, next, _ := curve.At(from)
	for !next.IsZero() && !next.After(to) {
		var count int32
		count, next, _ = curve.At(next)
		least = min(least, count)
	}
	return least
}

// A history is what a workload's metrics have said of late. A Burst is an announcement, so it has no place here.
type history struct {
	reactive, predictive outlooks
}

func (h history) with(seen replicas.Observed) history {
	return history{
		reactive:   h.reactive.with(seen.Portraits[kapacity.PortraitReactive], seen.Now),
		predictive: h.predictive.with(seen.Portraits[kapacity.PortraitPredictive], seen.Now),
	}
}

// expected returns what each portrait would ask for if nothing surprising had happened.
// The two may follow different metrics, so a forecast's decline carries over as a ratio.
func (h history) expected(now time.Time) (reactive, predictive int32) {
	reactive, predictive = h.reactive.expected(now), h.predictive.expected(now)
	if peak := h.predictive.peak(now); predictive < peak {
		reactive = int32(int64(reactive) * int64(predictive) / int64(peak))
	}
	return reactive, predictive
}

// wish returns the count that a policy would choose with no scale-down window.
func wish(policy replicas.Policy, seen replicas.Observed) replicas.Decision {
	policy.Window = 0
	return policy.Decide(seen, nil)
}

// supposing replaces what the known metric-driven portraits ask for. Schedules,
// priorities and bounds stay, so what they do is never taken for the metrics' doing.
func supposing(seen replicas.Observed, reactive, predictive int32) replicas.Observed {
	portraits := replicas.Portraits{}
	for kind, p := range seen.Portraits {
		switch {
		case !p.Known:
		case kind == kapacity.PortraitReactive:
			p.Curve = portrait.Curve{{Replicas: reactive}}
		case kind == kapacity.PortraitPredictive:
			p.Curve = portrait.Curve{{Replicas: predictive}}
		}
		portraits[kind] = p
	}
	seen.Portraits = portraits
	return seen
}

func followsMetrics(policy replicas.Policy) bool {
	return slices.ContainsFunc(policy.Providers, func(p replicas.Provider) bool {
		return p.Portrait != nil && p.Portrait.PortraitType != kapacity.PortraitBurst
	})
}

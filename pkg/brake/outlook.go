package brake

import (
	"maps"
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

// expected returns the most that any outlook foresaw for now. One that only holds
// the count from before an announced decline, as a forecast does while it waits
// to see whether low readings last, does not take that announcement back.
func (o outlooks) expected(now time.Time) (most int32) {
	var beforeDecline int32
	for _, one := range o {
		asked, _, _ := one.curve.At(one.from)
		foreseen := lowest(one.curve, now, now.Add(leeway))
		if foreseen > beforeDecline {
			most = max(most, foreseen)
		}
		if foreseen < asked {
			beforeDecline = max(beforeDecline, asked)
		}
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

// A history is what a workload's metric-driven portraits have said of late.
type history map[kapacity.PortraitType]outlooks

// historyOf returns the earlier history with the present portraits added. It is empty for a policy that follows no metrics.
func historyOf(policy replicas.Policy, seen replicas.Observed, earlier history) history {
	h := history{}
	for _, provider := range policy.Providers {
		// A burst is meant to end.
		if spec := provider.Portrait; spec != nil && spec.PortraitType != kapacity.PortraitBurst {
			h[spec.PortraitType] = earlier[spec.PortraitType].with(seen.Portraits[spec.PortraitType], seen.Now)
		}
	}
	return h
}

// expected returns what a portrait would ask for if nothing surprising had happened.
// It may follow other metrics than the forecast, so a forecast decline carries over as a ratio.
func (h history) expected(kind kapacity.PortraitType, now time.Time) int32 {
	count, forecast := h[kind].expected(now), h[kapacity.PortraitPredictive]
	if foreseen, peak := forecast.expected(now), forecast.peak(now); kind != kapacity.PortraitPredictive && foreseen < peak {
		return int32(int64(count) * int64(foreseen) / int64(peak))
	}
	return count
}

// supposing replaces the curves of the known metric-driven portraits. Schedules,
// priorities and bounds stay, so what they do is never taken for the metrics' doing.
func (h history) supposing(seen replicas.Observed, count func(kapacity.PortraitType, time.Time) int32) replicas.Observed {
	seen.Portraits = maps.Clone(seen.Portraits)
	for kind := range h {
		p := seen.Portraits[kind]
		if _, _, hasCount := p.Curve.At(seen.Now); p.Known && hasCount {
			p.Curve = portrait.Curve{{Replicas: count(kind, seen.Now)}}
			seen.Portraits[kind] = p
		}
	}
	return seen
}

func noLoad(kapacity.PortraitType, time.Time) int32 { return 0 }

// wish returns the count that a policy would choose with no scale-down window.
func wish(policy replicas.Policy, seen replicas.Observed) replicas.Decision {
	policy.Window = 0
	return policy.Decide(seen, nil)
}

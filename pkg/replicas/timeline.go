package replicas

import (
	"iter"
	"slices"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

// A Change is what the providers ask for from an instant on.
type Change struct {
	Time time.Time
	// Provider is empty when none has a value. Replicas is then zero.
	Provider string
	Replicas int32
}

// Timeline returns what the Static and Cron providers ask for, within the
// bounds: at from, and at each change before to. The error is the first flaw
// in one of them. Dynamic providers are left out, as they need a cluster.
func (p Policy) Timeline(from, to time.Time) (iter.Seq[Change], error) {
	p.Providers = slices.DeleteFunc(slices.Clone(p.Providers), func(provider Provider) bool {
		return provider.kind == kapacity.ProviderDynamic
	})
	for _, provider := range p.Providers {
		if provider.Flaw != nil {
			return nil, provider.Flaw
		}
	}
	return func(yield func(Change) bool) {
		var last Change
		for now := from; ; {
			d := p.Decide(Observed{Now: now}, nil)
			change := Change{Time: now}
			if d.Winner != nil {
				change.Provider, change.Replicas = d.Winner.Provider, d.Online
			}
			if now.Equal(from) || change.Provider != last.Provider || change.Replicas != last.Replicas {
				if last = change; !yield(change) {
					return
				}
			}
			if now = d.Revisit; now.IsZero() || !now.Before(to) {
				return
			}
		}
	}, nil
}

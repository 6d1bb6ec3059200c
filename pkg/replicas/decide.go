package replicas

import (
	"slices"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

// Portraits are those of an IHPA's Dynamic providers. One that is absent has not been computed yet.
type Portraits map[kapacity.PortraitType]portrait.Portrait

// Observed is the state of the world that a decision is made in.
type Observed struct {
	Now time.Time
	// Current is the workload's online count, or the floor of an HPA.
	Current int32
	// Heading is the target of a gray change that is under way, if there is one.
	Heading *int32
	// Committed is the count in the IHPA's ReplicaProfile, or zero if it has none.
	Committed int32
	Portraits Portraits
}

// A Decision is a replica count with its reasons.
type Decision struct {
	// Online is the count for the ReplicaProfile: within the bounds, whatever the direction.
	Online int32
	// Replicas is what the workload is to have, given the direction too.
	Replicas int32
	// Offers are in the order of the providers.
	Offers []Offer
	// Winner is nil when no provider has a value.
	Winner *Offer
	// Doubt says that an offer is unknown or pending, so that nothing may fall.
	Doubt bool
	// Active and Limited are the IHPA's conditions ScalingActive and ScalingLimited.
	Active, Limited Verdict
	// Revisit is when time alone may change the decision, or zero.
	Revisit time.Time
	Memory  Memory
}

// Decide picks the count. It does not change its arguments.
func (p Policy) Decide(seen Observed, memory Memory) Decision {
	d := Decision{Memory: Memory{}}
	for _, provider := range p.Providers {
		offer := provider.offer(seen.Now, seen.Portraits)
		if provider.Portrait != nil {
			kind := provider.Portrait.PortraitType
			d.Memory[kind] = stabilize(&offer, kind, memory[kind], p.Window, seen)
		}
		d.Offers, d.Revisit = append(d.Offers, offer), portrait.Earliest(d.Revisit, offer.changes)
	}

	var wanted int32
	switch d.Winner = choose(d.Offers); {
	case d.Winner != nil:
		wanted = d.Winner.Replicas
	case !p.Floor: // With no value a floor is let go, since the HPA has a count of its own.
		wanted = max(seen.Current, seen.Committed)
	}
	if d.Doubt = slices.ContainsFunc(d.Offers, Offer.inDoubt); d.Doubt {
		wanted = max(wanted, seen.Current)
	}
	d.Online = p.Bounds.Clamp(wanted)
	d.Replicas = Allowed(p.Direction, seen.Current, d.Online)
	d.Limited = limited(wanted, d.Online)
	d.Active = p.active(d)
	return d
}

func (o Offer) inDoubt() bool {
	return o.State == Pending || o.State == Unknown
}

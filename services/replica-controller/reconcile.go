package replicacontroller

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

const (
	reconcileTimeout = 20 * time.Second
	// resync covers what no watch reports, such as the pods of a custom kind. A turn that finds nothing new makes no call.
	resync = time.Minute
)

// A turn is one look at one workload and all that claims it.
type turn struct {
	*controller
	ref    workload.Ref
	claims claims
	now    time.Time
}

func (c *controller) reconcile(ctx context.Context, ref workload.Ref) error {
	t := turn{controller: c, ref: ref, claims: c.claimsOn(ref), now: c.Clock.Now()}
	earlier := c.memories.take(ref)
	defer t.withdrawDecisions(earlier)
	work, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	if len(t.claims.ihpas)+len(t.claims.profiles) == 0 {
		return t.releaseProfiles(work)
	}

	var errs []error
	kept := memory{}
	for _, entry := range t.claims.ihpas {
		ihpa := entry.Object
		next, err := t.reconcileIHPA(work, entry, earlier[ihpa.UID].Memory)
		kept[ihpa.UID], errs = remembered{key: state.KeyOf(ihpa), Memory: next}, append(errs, err)
	}
	for _, entry := range t.claims.profiles {
		errs = append(errs, t.reconcileProfile(work, entry))
	}
	errs = append(errs, t.releaseProfiles(work))
	c.memories.put(ref, kept)
	c.queue.AddAfter(ref, wait.Jitter(resync, 0.2))

	c.metrics.duration.Observe(c.Clock.Since(t.now).Seconds())
	err := errors.Join(errs...)
	if err != nil && !passing(err) && ctx.Err() == nil {
		c.metrics.failures.Inc()
		if c.queue.NumRequeues(ref) == 0 { // The condition goes on saying it.
			c.Log.Warn("Cannot reconcile a workload; retrying", zap.String("namespace", ref.Namespace), zap.Stringer("workload", ref), zap.Error(err))
		}
	}
	return err
}

// passing reports whether err only calls for another turn.
func passing(err error) bool {
	return state.Passing(err) || apierrors.IsConflict(err)
}

// withdrawDecisions drops those of IHPAs that are gone.
func (t turn) withdrawDecisions(earlier memory) {
	for _, r := range earlier {
		if _, exists := t.ihpas.Get(r.key); !exists {
			t.decisions.Delete(r.key)
		}
	}
}

// A memory is what one turn hands to the workload's next, for each of its IHPAs.
type memory map[types.UID]remembered

type remembered struct {
	key stream.Key
	replicas.Memory
}

type memories struct {
	byWorkload sync.Map
}

func (m *memories) take(ref workload.Ref) memory {
	item, _ := m.byWorkload.LoadAndDelete(ref)
	found, _ := item.(memory)
	return found
}

func (m *memories) put(ref workload.Ref, kept memory) {
	m.byWorkload.Store(ref, kept)
}

package replicacontroller

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/service"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

// A portraitFeed holds what portrait-generator streams. While the stream is down, every portrait is unknown.
type portraitFeed struct {
	env        service.Env
	client     portraitv1.PortraitServiceClient
	allChanged func()
	oneChanged func(stream.Key)

	mu        sync.Mutex
	portraits map[stream.Key]*portraitv1.Portrait
	// lost is zero while the stream is live.
	lost time.Time
}

func newPortraitFeed(env service.Env, client portraitv1.PortraitServiceClient, allChanged func(), oneChanged func(stream.Key)) *portraitFeed {
	return &portraitFeed{
		env: env, client: client, allChanged: allChanged, oneChanged: oneChanged,
		portraits: map[stream.Key]*portraitv1.Portrait{}, lost: env.Clock.Now(),
	}
}

func (f *portraitFeed) run(ctx context.Context) {
	follower := stream.Follower[*portraitv1.Portrait, *portraitv1.WatchPortraitsResponse]{
		Open: func(ctx context.Context) (stream.Receiver[*portraitv1.WatchPortraitsResponse], error) {
			return f.client.WatchPortraits(ctx, &portraitv1.WatchPortraitsRequest{})
		},
		Sink: f, Clock: f.env.Clock, Log: f.env.Log.With(zap.String("stream", "portraits")),
	}
	follower.Run(ctx)
}

// get is false while a live generator has yet to compute the HorizontalPortrait's present generation.
func (f *portraitFeed) get(hp *kapacity.HorizontalPortrait) (p portrait.Portrait, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	message := f.portraits[state.KeyOf(hp)]
	if ok = message.GetUid() == string(hp.UID) && message.GetGeneration() == hp.Generation; ok {
		p = portrait.FromProto(message)
	}
	if !f.lost.IsZero() {
		return p.Stale(f.lost, portrait.ShelfLife, "portrait-generator cannot be reached"), true
	}
	return p, ok
}

func (f *portraitFeed) Changed(p *portraitv1.Portrait) {
	key := stream.KeyOf(p.GetKey())
	defer f.oneChanged(key)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.portraits[key] = p
}

func (f *portraitFeed) Deleted(key stream.Key) {
	defer f.oneChanged(key)
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.portraits, key)
}

func (f *portraitFeed) Live(live bool) {
	defer f.allChanged()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lost = f.env.Clock.Now(); live {
		f.lost = time.Time{}
	}
}

package kubesync

import (
	"context"
	"sync"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	syncv1 "github.com/bellows-autoscaler/bellows/gen/bellows/sync/v1"
	"github.com/bellows-autoscaler/bellows/pkg/service"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

// A feed serves all the watchers of one kind from a single watch on the API server.
type feed struct {
	hub      *stream.Hub[*syncv1.Manifest]
	informer cache.SharedIndexInformer
	handler  cache.ResourceEventHandlerRegistration
}

func newFeed(env service.Env, client dynamic.Interface, k kind) (f *feed, err error) {
	f = &feed{
		hub:      stream.NewHub[*syncv1.Manifest](env.Clock),
		informer: dynamicinformer.NewFilteredDynamicInformer(client, k.resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil).Informer(),
	}
	set := func(item any) {
		if manifest, err := k.manifest(item.(*unstructured.Unstructured), nil); err != nil {
			env.Log.Error("Cannot stream an object", zap.String("kind", k.name), zap.Error(err))
		} else {
			f.hub.Set(manifest)
		}
	}
	f.handler, err = f.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    set,
		UpdateFunc: func(_, item any) { set(item) },
		DeleteFunc: func(item any) {
			if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
				f.hub.Delete(name.AsNamespacedName())
			}
		},
	})
	return f, err
}

func (f *feed) run(ctx context.Context) {
	var informer sync.WaitGroup
	defer informer.Wait()
	informer.Go(func() { f.informer.RunWithContext(ctx) })
	if cache.WaitForCacheSync(ctx.Done(), f.handler.HasSynced) {
		f.hub.MarkSynced()
	}
}

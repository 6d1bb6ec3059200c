package standin

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	nodeCount      = 3
	defaultStartup = time.Second
	// With one worker, pods would queue behind each other's calls to a busy API server.
	workers = 16
)

// podRange is reserved for benchmarks, so it leads nowhere. EndpointSlices would refuse loopback.
var podRange = netip.MustParsePrefix("198.18.0.0/16")

func registerNodes(ctx context.Context, client kubernetes.Interface) error {
	// So large that no test has to think about room.
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1000"),
		corev1.ResourceMemory:           resource.MustParse("4Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("4Ti"),
		corev1.ResourcePods:             resource.MustParse("1000"),
	}
	for i := range nodeCount {
		name := fmt.Sprintf("standin-%d", i+1)
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
			Status: corev1.NodeStatus{
				Capacity:    room,
				Allocatable: room,
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}},
			},
		}
		if _, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("register node %s: %w", name, err)
		}
	}
	return nil
}

// The kubelet writes the status of every pod that has a node.
type kubelet struct {
	client kubernetes.Interface
	pods   corelisters.PodLister
	queue  workqueue.TypedRateLimitingInterface[cache.ObjectName]
	log    *zap.Logger

	mu        sync.Mutex
	sandboxes map[cache.ObjectName]sandbox
	lastIP    netip.Addr
}

// A sandbox is what the kubelet remembers of a pod. The status would round the times to seconds.
type sandbox struct {
	uid              types.UID
	ip               string
	started, readyAt time.Time
}

func newKubelet(client kubernetes.Interface, pods coreinformers.PodInformer, log *zap.Logger) (*kubelet, error) {
	k := &kubelet{
		client:    client,
		pods:      pods.Lister(),
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)),
		log:       log,
		sandboxes: map[cache.ObjectName]sandbox{},
	}
	enqueue := func(pod any) {
		if name, err := cache.DeletionHandlingObjectToName(pod); err == nil {
			k.queue.Add(name)
		}
	}
	_, err := pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, pod any) { enqueue(pod) },
		DeleteFunc: enqueue,
	})
	return k, err
}

func (k *kubelet) run(ctx context.Context) {
	context.AfterFunc(ctx, k.queue.ShutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { k.work(ctx) })
	}
	running.Wait()
}

func (k *kubelet) work(ctx context.Context) {
	for {
		name, stopped := k.queue.Get()
		if stopped {
			return
		}
		switch err := k.sync(ctx, name); {
		case err == nil, apierrors.IsNotFound(err), apierrors.IsConflict(err):
			k.queue.Forget(name) // If our copy was stale, the informer brings the news.
		default:
			k.log.Warn("Could not update a pod", zap.Stringer("pod", name), zap.Error(err))
			k.queue.AddRateLimited(name)
		}
		k.queue.Done(name)
	}
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.sandboxes, name)
		return err
	}
	client := k.client.CoreV1().Pods(name.Namespace)
	switch {
	case pod.Spec.NodeName == "":
		return nil
	case pod.DeletionTimestamp != nil:
		return client.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		return nil
	}

	now := time.Now()
	box := k.sandbox(pod, now)
	if now.Before(box.readyAt) {
		k.queue.AddAfter(name, box.readyAt.Sub(now))
	}
	updated := pod.DeepCopy()
	box.report(updated, now)
	if equality.Semantic.DeepEqual(updated.Status, pod.Status) {
		return nil
	}
	_, err = client.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

func (k *kubelet) sandbox(pod *corev1.Pod, now time.Time) sandbox {
	k.mu.Lock()
	defer k.mu.Unlock()
	name := cache.MetaObjectToName(pod)
	if k.sandboxes[name].uid != pod.UID {
		k.sandboxes[name] = sandbox{uid: pod.UID, ip: k.nextIP(), started: now, readyAt: now.Add(k.startup(pod))}
	}
	return k.sandboxes[name]
}

func (k *kubelet) startup(pod *corev1.Pod) time.Duration {
	text, ok := pod.Annotations[StartupAnnotation]
	if !ok {
		return defaultStartup
	}
	startup, err := time.ParseDuration(text)
	if err != nil {
		k.log.Warn("Ignoring "+StartupAnnotation+": it must be a duration such as 20s", zap.Stringer("pod", cache.MetaObjectToName(pod)), zap.Error(err))
		return defaultStartup
	}
	return startup
}

func (k *kubelet) nextIP() string {
	if k.lastIP = k.lastIP.Next(); !podRange.Contains(k.lastIP) {
		k.lastIP = podRange.Addr().Next()
	}
	return k.lastIP.String()
}

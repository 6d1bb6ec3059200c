package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/shop"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
	"github.com/bellows-autoscaler/bellows/tools/localcluster/standin"
)

const (
	namespace   = metav1.NamespaceDefault
	bellowsName = "web"
	twinName    = "twin"

	// What the two have in common. A pod requests the cores that it can serve.
	podCores    = shop.PodCapacity
	podStartup  = 20 * time.Second
	minReplicas = 1
	maxReplicas = 100

	// An HPA needs its target below what a pod serves, to have room while new
	// pods start. Bellows is told what a pod serves and a risk, and finds its own margin.
	hpaTargetPercent = 70
	risk             = 0.01
)

// The pods have no CPU limit, so the HPA sees all of an overload and can meet it in one step.
const deploymentManifest = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata:
      labels: {app: %[1]s}
      annotations: {%[3]s: %[4]v}
    spec:
      containers:
        - {name: app, image: shop, resources: {requests: {cpu: "%[5]v"}}}
`

const autoscalersManifest = `
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: IntelligentHorizontalPodAutoscaler
metadata: {name: %[1]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: %[3]d
  maxReplicas: %[4]d
  portraitProviders:
    - type: Dynamic
      priority: 1
      dynamic:
        portraitType: Predictive
        metrics:
          - type: Resource
            resource: {name: cpu, target: {type: Utilization, averageUtilization: 100}}
        algorithm: {type: Forecast, config: {risk: %[5]v}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %[2]s}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[2]s}
  minReplicas: %[3]d
  maxReplicas: %[4]d
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: %[6]d}}
`

// contenders are the two Deployments and their autoscalers.
type contenders struct {
	cluster *localcluster.Cluster
	demand  standin.Curve
}

func (c contenders) createDeployments(ctx context.Context, replicas int32) error {
	var manifests string
	for _, name := range []string{bellowsName, twinName} {
		manifests += fmt.Sprintf(deploymentManifest, name, replicas, standin.StartupAnnotation, podStartup, podCores)
	}
	return c.cluster.Apply(ctx, namespace, manifests)
}

func (c contenders) createAutoscalers(ctx context.Context) error {
	return c.cluster.Apply(ctx, namespace, fmt.Sprintf(autoscalersManifest, bellowsName, twinName, minReplicas, maxReplicas, risk, hpaTargetPercent))
}

// startLoad gives both the same demand. Only Bellows has a use for the past.
func (c contenders) startLoad(ctx context.Context, history time.Duration) error {
	c.cluster.Nodes.SetLoad(standin.Deployment(namespace, twinName), c.demand)
	return c.cluster.PlayCPU(ctx, localcluster.CPUHistory{Workload: standin.Deployment(namespace, bellowsName), Span: history, Demand: c.demand})
}

// observe reads both Deployments in one request, and so at one instant.
func (c contenders) observe(ctx context.Context) (moment, error) {
	deployments, err := c.cluster.Client.AppsV1().Deployments(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return moment{}, fmt.Errorf("read the Deployments: %w", err)
	}
	fleets := map[string]fleet{}
	for _, d := range deployments.Items {
		fleets[d.Name] = fleet{ordered: *d.Spec.Replicas, ready: d.Status.ReadyReplicas}
	}
	now := time.Now()
	return moment{at: now, demand: c.demand(now), bellows: fleets[bellowsName], twin: fleets[twinName]}, nil
}

// podsReady returns nil if each Deployment has just the ready pods that it should.
func (c contenders) podsReady(ctx context.Context) error {
	m, err := c.observe(ctx)
	if err == nil && (m.bellows.ready != m.bellows.ordered || m.twin.ready != m.twin.ordered) {
		return fmt.Errorf("the ready pods are %v under Bellows and %v under the HPA", m.bellows, m.twin)
	}
	return err
}

// settled returns nil once both autoscalers have decided, and got what they asked for.
func (c contenders) settled(ctx context.Context) error {
	if err := errors.Join(c.ihpaActive(ctx), c.hpaActive(ctx)); err != nil {
		return err
	}
	return c.podsReady(ctx)
}

func (c contenders) ihpaActive(ctx context.Context) error {
	client, err := dynamic.NewForConfig(c.cluster.Config)
	if err != nil {
		return err
	}
	object, err := client.Resource(kapacity.GroupVersion.WithResource("intelligenthorizontalpodautoscalers")).
		Namespace(namespace).Get(ctx, bellowsName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var ihpa kapacity.IntelligentHorizontalPodAutoscaler
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &ihpa); err != nil {
		return err
	}
	switch active := meta.FindStatusCondition(ihpa.Status.Conditions, string(kapacity.ScalingActive)); {
	case active == nil:
		return errors.New("the IHPA has no status")
	case active.Status != metav1.ConditionTrue:
		return fmt.Errorf("the IHPA is not active: %s", active.Message)
	default:
		return nil
	}
}

func (c contenders) hpaActive(ctx context.Context) error {
	hpa, err := c.cluster.Client.AutoscalingV2().HorizontalPodAutoscalers(namespace).Get(ctx, twinName, metav1.GetOptions{})
	if err == nil && !slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.ScalingActive && c.Status == corev1.ConditionTrue
	}) {
		return errors.New("the HPA is not active")
	}
	return err
}

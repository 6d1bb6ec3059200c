package workload

import (
	"context"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

// Scale returns a workload's scale, from memory while the workload has not changed. It is shared: do not change it.
func (c *Cache) Scale(ctx context.Context, ref Ref) (*autoscalingv1.Scale, error) {
	kind, err := c.watch(ctx, ref.Kind)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	scale := c.scales[ref]
	c.mu.Unlock()
	item, _, _ := kind.informer.GetStore().GetByKey(ref.Namespace + "/" + ref.Name)
	if seen, ok := item.(metav1.Object); ok && scale != nil && scale.ResourceVersion == seen.GetResourceVersion() {
		return scale, nil
	}
	if scale, err = ReadScale(ctx, c.dynamic.Resource(kind.resource), ref); err != nil {
		return nil, err
	}
	c.remember(ref, scale)
	return scale, nil
}

// ReadScale asks the API server for a workload's scale.
func ReadScale(ctx context.Context, client dynamic.NamespaceableResourceInterface, ref Ref) (*autoscalingv1.Scale, error) {
	object, err := client.Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return nil, fmt.Errorf("read the scale of %s: %w", ref, err)
	}
	scale := &autoscalingv1.Scale{}
	return scale, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, scale)
}

// SetReplicas changes a workload's count, unless the workload has changed since its scale was read.
func (c *Cache) SetReplicas(ctx context.Context, ref Ref, read *autoscalingv1.Scale, replicas int32) error {
	kind, err := c.watch(ctx, ref.Kind)
	if err != nil {
		return err
	}
	defer c.remember(ref, nil)
	scale := read.DeepCopy()
	scale.Spec.Replicas = replicas
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(scale)
	if err != nil {
		return err
	}
	_, err = c.dynamic.Resource(kind.resource).Namespace(ref.Namespace).
		Update(ctx, &unstructured.Unstructured{Object: fields}, metav1.UpdateOptions{FieldManager: "bellows"}, "scale")
	if err != nil {
		return fmt.Errorf("scale %s to %d: %w", ref, replicas, err)
	}
	return nil
}

// remember keeps a scale, or forgets it if it is nil.
func (c *Cache) remember(ref Ref, scale *autoscalingv1.Scale) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if scale == nil {
		delete(c.scales, ref)
	} else {
		c.scales[ref] = scale
	}
}

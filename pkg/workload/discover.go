package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/discovery"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

// Discover returns the resource of a kind that can be scaled. It asks about
// that one group only, so that another group's broken API cannot get in the way.
func Discover(ctx context.Context, client discovery.DiscoveryInterfaceWithContext, kind Kind) (schema.GroupVersionResource, error) {
	groups, err := client.ServerGroupsWithContext(ctx)
	if err != nil {
		return schema.GroupVersionResource{}, fmt.Errorf("list the cluster's API groups: %w", err)
	}
	var versions []metav1.GroupVersionForDiscovery
	if i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }); i >= 0 {
		versions = groups.Groups[i].Versions
	}
	for _, version := range versions {
		list, err := client.ServerResourcesForGroupVersionWithContext(ctx, version.GroupVersion)
		if err != nil {
			return schema.GroupVersionResource{}, fmt.Errorf("list the resources of %s: %w", version.GroupVersion, err)
		}
		for _, resource := range list.APIResources {
			isScale := func(r metav1.APIResource) bool { return r.Name == resource.Name+"/scale" }
			if resource.Namespaced && strings.EqualFold(resource.Kind, kind.Kind) && slices.ContainsFunc(list.APIResources, isScale) {
				return schema.GroupVersionResource{Group: kind.Group, Version: version.Version, Resource: resource.Name}, nil
			}
		}
	}
	return schema.GroupVersionResource{}, flaw.Invalid(field.NewPath("spec", "scaleTargetRef"),
		"names the kind %q in the API group %q, which the cluster lacks or cannot scale; a Deployment needs apiVersion apps/v1", kind.Kind, kind.Group)
}

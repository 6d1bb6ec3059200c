package replicas

import (
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

// These features all make scaling more careful. Scaling without them would do
// just what their owner wanted to prevent, so a spec that names one is refused whole.

var annotationsPath = field.NewPath("metadata", "annotations")

// CheckProfile returns the flaw for which a ReplicaProfile may not be obeyed, if there is one.
func CheckProfile(profile *kapacity.ReplicaProfile) error {
	switch {
	case profile.Spec.CutoffReplicas > 0:
		return flaw.Unsupported(specPath.Child("cutoffReplicas"), "Cutoff pods")
	case profile.Spec.StandbyReplicas > 0:
		return flaw.Unsupported(specPath.Child("standbyReplicas"), "Standby pods")
	}
	if err := checkBehavior(specPath.Child("behavior"), profile.Spec.Behavior); err != nil {
		return err
	}
	if err := checkAnnotations(profile.Annotations); err != nil {
		return err
	}
	return checkTarget(profile.Spec.ScaleTargetRef)
}

func checkBehavior(path *field.Path, behavior kapacity.ReplicaProfileBehavior) error {
	switch {
	case behavior.PodSorter.Type == kapacity.PodSorterExternal:
		return flaw.Unsupported(path.Child("podSorter"), "an external pod sorter")
	case behavior.PodTrafficController.Type == kapacity.PodTrafficExternal:
		return flaw.Unsupported(path.Child("podTrafficController"), "an external traffic controller")
	}
	return nil
}

func checkAnnotations(annotations map[string]string, known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(name, "bellows.dev/") && !slices.Contains(known, name) {
			return flaw.Unsupported(annotationsPath.Key(name), "a setting")
		}
	}
	return nil
}

func checkTarget(target autoscalingv2.CrossVersionObjectReference) error {
	if strings.EqualFold(target.Kind, "HorizontalPodAutoscaler") {
		return flaw.Unsupported(specPath.Child("scaleTargetRef"), "control of an HPA")
	}
	return nil
}

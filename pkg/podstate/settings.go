package podstate

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/quantity"
)

// The settings of an IHPA, or of a ReplicaProfile that stands alone.
const (
	// StandbyCPUAnnotation is the CPU request of each container of a Standby pod.
	StandbyCPUAnnotation = "bellows.dev/standby-cpu"
	// RespectPDBAnnotation set to "true" lets no more pods leave Online than their disruption budgets allow.
	RespectPDBAnnotation = "bellows.dev/respect-pdb"
)

var (
	defaultStandbyCPU = resource.MustParse("10m")
	// A request of nothing could change the pod's QoS class.
	leastStandbyCPU = resource.MustParse("1m")
)

// Settings say how pods are chosen and parked.
type Settings struct {
	// Sorter is nil for the workload's own order, and Traffic for the readiness gate.
	Sorter, Traffic *kapacity.Plugin
	StandbyCPU      resource.Quantity
	RespectPDB      bool
}

// ReadSettings reads the behavior at a path, and the annotations of its object.
func ReadSettings(path *field.Path, behavior kapacity.ReplicaProfileBehavior, annotations map[string]string) (Settings, error) {
	settings := Settings{StandbyCPU: defaultStandbyCPU}
	err := cmp.Or(settings.readBehavior(path, behavior), settings.readAnnotations(annotations))
	return settings, err
}

func (s *Settings) readBehavior(path *field.Path, behavior kapacity.ReplicaProfileBehavior) error {
	if sorter := behavior.PodSorter; sorter.Type == kapacity.PodSorterExternal {
		if sorter.External == nil {
			return flaw.Missing(path.Child("podSorter", "external"), sorter.Type)
		}
		s.Sorter = &sorter.External.Plugin
	}
	if traffic := behavior.PodTrafficController; traffic.Type == kapacity.PodTrafficExternal {
		if traffic.External == nil {
			return flaw.Missing(path.Child("podTrafficController", "external"), traffic.Type)
		}
		s.Traffic = &traffic.External.Plugin
	}
	return nil
}

func (s *Settings) readAnnotations(annotations map[string]string) error {
	path := field.NewPath("metadata", "annotations")
	if text, ok := annotations[StandbyCPUAnnotation]; ok {
		cpu, err := quantity.Parse(text)
		if err != nil || cpu.Cmp(leastStandbyCPU) < 0 {
			return flaw.Invalid(path.Key(StandbyCPUAnnotation), "is %q: it must be an amount of CPU from 1m up, such as 10m", text)
		}
		cpu.RoundUp(resource.Milli) // As the API server does, or a pod would never be found to have it.
		s.StandbyCPU = cpu
	}
	if text, ok := annotations[RespectPDBAnnotation]; ok {
		if text != "true" && text != "false" {
			return flaw.Invalid(path.Key(RespectPDBAnnotation), `is %q: it must be "true" or "false"`, text)
		}
		s.RespectPDB = text == "true"
	}
	return nil
}

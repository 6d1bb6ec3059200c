package replicas

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/schedule"
)

// A Provider is one source of replica counts.
type Provider struct {
	// Name is Static, Cron, or Dynamic- and the portrait type.
	Name     string
	Priority int32
	// Portrait is set for a Dynamic provider whose portrait can be computed.
	Portrait *kapacity.PortraitSpec
	// Flaw makes the provider unknown. Its sound parts may still raise the count.
	Flaw error

	kind   kapacity.HorizontalPortraitProviderType
	static *kapacity.StaticHorizontalPortraitProvider
	rules  []rule
}

type rule struct {
	name     string
	window   schedule.Window
	replicas int32
}

func compileProvider(path *field.Path, spec kapacity.HorizontalPortraitProvider) (p Provider, warnings []string) {
	p = Provider{Name: string(spec.Type), Priority: spec.Priority, kind: spec.Type}
	switch spec.Type {
	case kapacity.ProviderStatic:
		if p.static = spec.Static; p.static == nil {
			p.Flaw = flaw.Missing(path.Child("static"), spec.Type)
		}
	case kapacity.ProviderCron:
		warnings = p.compileCron(path.Child("cron"), spec.Cron)
	case kapacity.ProviderDynamic:
		p.compileDynamic(path.Child("dynamic"), spec.Dynamic)
	default:
		p.Flaw = flaw.Invalid(path.Child("type"), "is %q: it must be Static, Cron or Dynamic", spec.Type)
	}
	return p, warnings
}

func (p *Provider) compileCron(path *field.Path, spec *kapacity.CronHorizontalPortraitProvider) (warnings []string) {
	if spec == nil || len(spec.Crons) == 0 {
		p.Flaw = flaw.Missing(path.Child("crons"), p.kind)
		return nil
	}
	for i, cron := range spec.Crons {
		path := path.Child("crons").Index(i)
		if slices.ContainsFunc(spec.Crons[:i], func(earlier kapacity.ReplicaCron) bool { return earlier.Name == cron.Name }) {
			warnings = append(warnings, fmt.Sprintf("%s repeats %q, so messages cannot tell the rules apart", path.Child("name"), cron.Name))
		}
		window, err := schedule.Parse(string(cron.Start), string(cron.End), cron.TimeZone)
		if err == nil {
			p.rules = append(p.rules, rule{name: cron.Name, window: window, replicas: cron.Replicas})
		} else if p.Flaw == nil {
			p.Flaw = ruleFlaw(path, cron.Name, err)
		}
	}
	return warnings
}

func ruleFlaw(path *field.Path, name string, err error) error {
	if bad, ok := errors.AsType[*schedule.FieldError](err); ok {
		return flaw.Invalid(path.Child(bad.Field), "of rule %q is %q: %s", name, bad.Value, bad.Problem)
	}
	return flaw.Invalid(path, "(rule %q): %v", name, err)
}

func (p *Provider) compileDynamic(path *field.Path, spec *kapacity.DynamicHorizontalPortraitProvider) {
	if spec == nil {
		p.Flaw = flaw.Missing(path, p.kind)
		return
	}
	p.Name += "-" + string(spec.PortraitType)
	recipe, err := portrait.Parse(path, spec.PortraitSpec)
	if p.Flaw = err; err == nil {
		p.Portrait, p.Flaw = &spec.PortraitSpec, recipe.Flaw()
	}
}

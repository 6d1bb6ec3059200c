package portraitgenerator

import (
	"fmt"
	"time"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/conditions"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/state"
)

func (p *painter) mirror(painted portrait.Portrait, failure string, now time.Time) {
	report := conditions.NewReport(p.hp, now)
	switch trust, why := painted.State(now); trust {
	case portrait.Known:
		replicas, _, _ := painted.At(now)
		conditions.Set(report, kapacity.PortraitGenerated, true, kapacity.ReasonSucceededGeneratePortrait, fmt.Sprintf("Asks for %d: %s.", replicas, why))
	case portrait.Inactive:
		conditions.Set(report, kapacity.PortraitGenerated, true, kapacity.ReasonSucceededGeneratePortrait, fmt.Sprintf("Asks for nothing now: %s.", why))
	case portrait.Unknown:
		conditions.Warn(report, kapacity.PortraitGenerated, false, failure, why)
	}
	if stored, ok := p.specs.Get(state.KeyOf(p.hp)); ok {
		report.Announce(p.Events, stored.Object.Status.Conditions)
	}
	p.specs.Mirror(p.hp, func(hp *kapacity.HorizontalPortrait) {
		if hp.Generation == p.hp.Generation { // A later one may belong to an external generator.
			hp.Status.PortraitData = painted.Data()
			report.ApplyTo(&hp.Status.Conditions)
		}
	})
}

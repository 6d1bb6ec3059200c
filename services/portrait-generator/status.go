package portraitgenerator

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/conditions"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/state"
)

func (p *painter) mirror(painted portrait.Portrait, failure string) {
	now := p.Clock.Now()
	report := conditions.NewReport(p.hp, now)
	if replicas, _, _ := painted.At(now); painted.Known {
		conditions.Set(report, kapacity.PortraitGenerated, true, kapacity.ReasonSucceededGeneratePortrait,
			fmt.Sprintf("Asks for %d: %s.", replicas, painted.Message))
	} else {
		conditions.Warn(report, kapacity.PortraitGenerated, false, failure, painted.Message)
	}
	if stored, ok := p.specs.Get(state.KeyOf(p.hp)); ok {
		report.Announce(p.Events, stored.Object.Status.Conditions)
	}
	p.specs.Mirror(p.hp, func(hp *kapacity.HorizontalPortrait) {
		if hp.Generation == p.hp.Generation { // A later one may belong to an external generator.
			hp.Status.PortraitData = toData(painted)
			report.ApplyTo(&hp.Status.Conditions)
		}
	})
}

func toData(p portrait.Portrait) *kapacity.HorizontalPortraitData {
	if len(p.Curve) == 0 {
		return nil
	}
	data := &kapacity.HorizontalPortraitData{}
	if !p.Expires.IsZero() {
		data.ExpireTime = &metav1.Time{Time: p.Expires}
	}
	if p.Curve[0].Time.IsZero() {
		data.Type, data.Static = kapacity.DataStatic, &kapacity.StaticHorizontalPortraitData{Replicas: p.Curve[0].Replicas}
		return data
	}
	data.Type, data.TimeSeries = kapacity.DataTimeSeries, &kapacity.TimeSeriesHorizontalPortraitData{}
	for _, point := range p.Curve {
		data.TimeSeries.TimeSeries = append(data.TimeSeries.TimeSeries,
			kapacity.ReplicaTimeSeriesPoint{Timestamp: point.Time.Unix(), Replicas: point.Replicas})
	}
	return data
}

// fromStatus returns what an earlier leader last said of the same spec, to carry on from.
func fromStatus(hp *kapacity.HorizontalPortrait) (p portrait.Portrait) {
	data, generated := hp.Status.PortraitData, meta.FindStatusCondition(hp.Status.Conditions, string(kapacity.PortraitGenerated))
	if data == nil || generated == nil || generated.ObservedGeneration != hp.Generation {
		return p
	}
	if data.ExpireTime != nil {
		p.Expires = data.ExpireTime.Time
	}
	switch {
	case data.Type == kapacity.DataStatic && data.Static != nil:
		p.Curve = portrait.Curve{{Replicas: data.Static.Replicas}}
	case data.Type == kapacity.DataTimeSeries && data.TimeSeries != nil:
		for _, point := range data.TimeSeries.TimeSeries {
			p.Curve = append(p.Curve, portrait.Point{Time: time.Unix(point.Timestamp, 0), Replicas: point.Replicas})
		}
	}
	return p
}

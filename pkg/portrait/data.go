package portrait

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

const (
	// Data is stored in a status and streamed whole, so it has to stay small.
	mostPoints = 10_000
	mostRules  = 200
	// lastSecond ends the year 9999. Milliseconds that are mistaken for seconds lie beyond it.
	lastSecond = 253_402_300_799
)

// FromData checks data that was computed elsewhere. With an error the portrait
// is unknown, and holds any cron rules that are sound.
func FromData(path *field.Path, data kapacity.HorizontalPortraitData) (p Portrait, err error) {
	switch data.Type {
	case kapacity.DataStatic:
		p.Curve, err = fromStatic(path.Child("static"), data.Static)
	case kapacity.DataCron:
		p.Schedule, err = fromCron(path.Child("cron"), data.Cron)
	case kapacity.DataTimeSeries:
		p.Curve, err = fromTimeSeries(path.Child("timeSeries"), data.TimeSeries)
	default:
		err = flaw.Invalid(path.Child("type"), "is %q: it must be Static, Cron or TimeSeries", data.Type)
	}
	if data.ExpireTime != nil {
		p.Expires = data.ExpireTime.Time
	}
	if err != nil {
		p.Message = err.Error()
		return p, err
	}
	p.Known, p.Intermittent = true, true
	return p, nil
}

func fromStatic(path *field.Path, data *kapacity.StaticHorizontalPortraitData) (Curve, error) {
	if data == nil {
		return nil, flaw.Missing(path, kapacity.DataStatic)
	}
	if data.Replicas < 0 {
		return nil, flaw.Invalid(path.Child("replicas"), "must not be negative")
	}
	return Curve{{Replicas: data.Replicas}}, nil
}

func fromCron(path *field.Path, data *kapacity.CronHorizontalPortraitData) (Schedule, error) {
	if data == nil {
		return nil, flaw.Missing(path, kapacity.DataCron)
	}
	if len(data.Crons) == 0 || len(data.Crons) > mostRules {
		return nil, flaw.Invalid(path, "has %d rules: it must have from 1 to %d", len(data.Crons), mostRules)
	}
	return ParseSchedule(path.Child("crons"), data.Crons)
}

func fromTimeSeries(path *field.Path, data *kapacity.TimeSeriesHorizontalPortraitData) (curve Curve, _ error) {
	if data == nil {
		return nil, flaw.Missing(path, kapacity.DataTimeSeries)
	}
	points := data.TimeSeries
	if len(points) == 0 || len(points) > mostPoints {
		return nil, flaw.Invalid(path, "has %d points: it must have from 1 to %d", len(points), mostPoints)
	}
	for i, point := range points {
		switch {
		case point.Timestamp < 0 || point.Timestamp > lastSecond:
			return nil, flaw.Invalid(path, "has the time %d: it must be in Unix seconds, from 1970 to 9999", point.Timestamp)
		case i > 0 && point.Timestamp <= points[i-1].Timestamp:
			return nil, flaw.Invalid(path, "has the time %d after %d: times must ascend", point.Timestamp, points[i-1].Timestamp)
		case point.Replicas < 0:
			return nil, flaw.Invalid(path, "has a negative count at %d", point.Timestamp)
		}
		curve = append(curve, Point{Time: time.Unix(point.Timestamp, 0), Replicas: point.Replicas})
	}
	return curve, nil
}

// Data returns the portrait as a status shows it, or nil if it has no counts.
func (p Portrait) Data() *kapacity.HorizontalPortraitData {
	data := &kapacity.HorizontalPortraitData{}
	switch {
	case len(p.Schedule) > 0:
		data.Type, data.Cron = kapacity.DataCron, &kapacity.CronHorizontalPortraitData{}
		for _, r := range p.Schedule {
			r.TimeZone = cmp.Or(r.TimeZone, "UTC") // The API server would fill it in, and the status would never look current.
			data.Cron.Crons = append(data.Cron.Crons, r.ReplicaCron)
		}
	case len(p.Curve) == 0:
		return nil
	case len(p.Curve) == 1 && p.Curve[0].Time.IsZero():
		data.Type, data.Static = kapacity.DataStatic, &kapacity.StaticHorizontalPortraitData{Replicas: p.Curve[0].Replicas}
	default:
		data.Type, data.TimeSeries = kapacity.DataTimeSeries, &kapacity.TimeSeriesHorizontalPortraitData{}
		for _, point := range p.Curve {
			stored := kapacity.ReplicaTimeSeriesPoint{Replicas: point.Replicas}
			if !point.Time.IsZero() {
				stored.Timestamp = point.Time.Unix()
			}
			data.TimeSeries.TimeSeries = append(data.TimeSeries.TimeSeries, stored)
		}
	}
	if void := Earliest(p.Ends, p.Expires); !void.IsZero() {
		data.ExpireTime = &metav1.Time{Time: void}
	}
	return data
}

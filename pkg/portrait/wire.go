package portrait

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/rpc"
)

var wireStates = map[State]portraitv1.PortraitState{
	Unknown:  portraitv1.PortraitState_PORTRAIT_STATE_UNKNOWN,
	Known:    portraitv1.PortraitState_PORTRAIT_STATE_KNOWN,
	Inactive: portraitv1.PortraitState_PORTRAIT_STATE_INACTIVE,
}

// Proto returns the portrait's part of its wire form. That has all the boundaries
// to come, so that a consumer meets each on time without hearing of it again.
func (p Portrait) Proto(now time.Time) *portraitv1.Portrait {
	state, why := p.State(now)
	message := &portraitv1.Portrait{
		State: wireStates[state], Message: why, Intermittent: p.Intermittent, EndTime: rpc.Timestamp(p.Ends), ExpireTime: rpc.Timestamp(p.Expires),
	}
	for _, point := range p.Curve {
		message.Points = append(message.Points, &portraitv1.Point{Time: rpc.Timestamp(point.Time), Replicas: point.Replicas})
	}
	for _, r := range p.Schedule {
		message.Crons = append(message.Crons,
			&portraitv1.CronRule{Name: r.Name, TimeZone: r.TimeZone, Start: string(r.Start), End: string(r.End), Replicas: r.Replicas})
	}
	return message
}

// FromProto is the inverse of Proto.
func FromProto(message *portraitv1.Portrait) Portrait {
	p := Portrait{
		Known:        message.GetState() == wireStates[Known] || message.GetState() == wireStates[Inactive],
		Intermittent: message.GetIntermittent(),
		Message:      message.GetMessage(),
		Ends:         rpc.Time(message.GetEndTime()),
		Expires:      rpc.Time(message.GetExpireTime()),
	}
	for _, point := range message.GetPoints() {
		p.Curve = append(p.Curve, Point{Time: rpc.Time(point.GetTime()), Replicas: point.GetReplicas()})
	}
	var err error
	if p.Schedule, err = ParseSchedule(field.NewPath("crons"), cronsOf(message.GetCrons())); err != nil {
		p.Known, p.Message = false, err.Error()
	}
	return p
}

// FromPublication checks what an external generator sends.
func FromPublication(request *portraitv1.PublishPortraitRequest, now time.Time) (Portrait, error) {
	path := field.NewPath("data")
	var data kapacity.HorizontalPortraitData
	switch sent := request.GetData().(type) {
	case *portraitv1.PublishPortraitRequest_Replicas:
		data.Type, data.Static = kapacity.DataStatic, &kapacity.StaticHorizontalPortraitData{Replicas: sent.Replicas}
	case *portraitv1.PublishPortraitRequest_Schedule_:
		data.Type, data.Cron = kapacity.DataCron, &kapacity.CronHorizontalPortraitData{Crons: cronsOf(sent.Schedule.GetCrons())}
	case *portraitv1.PublishPortraitRequest_TimeSeries_:
		data.Type, data.TimeSeries = kapacity.DataTimeSeries, &kapacity.TimeSeriesHorizontalPortraitData{}
		for _, point := range sent.TimeSeries.GetPoints() {
			if point.GetTime() == nil {
				return Portrait{}, flaw.Invalid(path.Child("timeSeries"), "has a point without a time")
			}
			data.TimeSeries.TimeSeries = append(data.TimeSeries.TimeSeries,
				kapacity.ReplicaTimeSeriesPoint{Timestamp: point.GetTime().GetSeconds(), Replicas: point.GetReplicas()})
		}
	default:
		return Portrait{}, flaw.Invalid(path, "must be one of replicas, time_series and schedule")
	}
	if expires := request.GetExpireTime(); expires != nil {
		if !expires.IsValid() || !expires.AsTime().After(now) {
			return Portrait{}, flaw.Invalid(field.NewPath("expire_time"), "must be in the future")
		}
		data.ExpireTime = &metav1.Time{Time: expires.AsTime()}
	}
	return FromData(path, data)
}

func cronsOf(rules []*portraitv1.CronRule) (crons []kapacity.ReplicaCron) {
	for _, r := range rules {
		crons = append(crons, kapacity.ReplicaCron{
			Name: r.GetName(), TimeZone: r.GetTimeZone(), Replicas: r.GetReplicas(),
			Start: kapacity.CronExpression(r.GetStart()), End: kapacity.CronExpression(r.GetEnd()),
		})
	}
	return crons
}

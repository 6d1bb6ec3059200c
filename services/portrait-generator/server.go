package portraitgenerator

import (
	"context"

	"google.golang.org/grpc"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/rpc"
	"github.com/bellows-autoscaler/bellows/pkg/state"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

type portraitServer struct {
	portraitv1.UnimplementedPortraitServiceServer
	hub *stream.Hub[*portraitv1.Portrait]
}

func (s *portraitServer) GetPortrait(_ context.Context, request *portraitv1.GetPortraitRequest) (*portraitv1.GetPortraitResponse, error) {
	found, err := s.hub.Get(stream.Key{Namespace: request.GetNamespace(), Name: request.GetName()})
	return &portraitv1.GetPortraitResponse{Portrait: found}, err
}

func (s *portraitServer) ListPortraits(_ context.Context, request *portraitv1.ListPortraitsRequest) (*portraitv1.ListPortraitsResponse, error) {
	page, next, err := s.hub.Page(request.GetNamespace(), request.GetPageSize(), request.GetPageToken())
	return &portraitv1.ListPortraitsResponse{Portraits: page, NextPageToken: next}, err
}

func (s *portraitServer) WatchPortraits(request *portraitv1.WatchPortraitsRequest, out grpc.ServerStreamingServer[portraitv1.WatchPortraitsResponse]) error {
	filter := stream.Key{Namespace: request.GetNamespace(), Name: request.GetName()}
	return s.hub.Watch(out.Context(), filter, func(e stream.Event[*portraitv1.Portrait]) error {
		response := &portraitv1.WatchPortraitsResponse{Event: &portraitv1.WatchPortraitsResponse_Mark{Mark: e.Mark}}
		if e.Changed != nil {
			response.Event = &portraitv1.WatchPortraitsResponse_Changed{Changed: e.Changed}
		} else if e.Deleted != nil {
			response.Event = &portraitv1.WatchPortraitsResponse_Deleted{Deleted: e.Deleted}
		}
		return out.Send(response)
	})
}

func (p *painter) toProto(painted portrait.Portrait, readings []reading) *portraitv1.Portrait {
	out := &portraitv1.Portrait{
		Key: stream.ObjectKey(state.KeyOf(p.hp)), Uid: string(p.hp.UID), Generation: p.hp.Generation,
		Workload: workload.Proto(p.hp.Spec.ScaleTargetRef), Type: string(p.hp.Spec.PortraitType),
		State: portraitv1.PortraitState_PORTRAIT_STATE_UNKNOWN, Message: painted.Message, ExpireTime: rpc.Timestamp(painted.Expires),
	}
	if painted.Known {
		out.State = portraitv1.PortraitState_PORTRAIT_STATE_KNOWN
	}
	for _, point := range painted.Curve {
		out.Points = append(out.Points, &portraitv1.Point{Time: rpc.Timestamp(point.Time), Replicas: point.Replicas})
	}
	for i, r := range readings {
		message := &portraitv1.Reading{Metric: p.recipe.Inputs[i].Metric.String(), Message: r.detail, Forecast: r.forecast}
		if r.Err != nil {
			message.Message = r.Err.Error()
		} else if replicas, _, ok := r.Curve.At(p.Clock.Now()); ok {
			message.Replicas = &replicas
		}
		out.Readings = append(out.Readings, message)
	}
	return out
}

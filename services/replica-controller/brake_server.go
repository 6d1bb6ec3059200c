package replicacontroller

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"

	replicav1 "github.com/bellows-autoscaler/bellows/gen/bellows/replica/v1"
	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/brake"
	"github.com/bellows-autoscaler/bellows/pkg/rpc"
	"github.com/bellows-autoscaler/bellows/pkg/state"
)

const (
	orderTimeout = 10 * time.Second
	orderRetry   = 50 * time.Millisecond
)

var errBrakeNotLoaded = status.Error(codes.Unavailable, "the brake's state has not been read from kube-sync yet")

type brakeServer struct {
	replicav1.UnimplementedBrakeServiceServer
	fleet *fleetBrake
}

func (s *brakeServer) GetBrake(context.Context, *replicav1.GetBrakeRequest) (*replicav1.GetBrakeResponse, error) {
	if !s.fleet.isLoaded() {
		return nil, errBrakeNotLoaded
	}
	return &replicav1.GetBrakeResponse{Brake: s.current()}, nil
}

func (s *brakeServer) EngageBrake(ctx context.Context, request *replicav1.EngageBrakeRequest) (*replicav1.EngageBrakeResponse, error) {
	result, err := s.order(ctx, brake.State.Engage, request.GetReason())
	return &replicav1.EngageBrakeResponse{Brake: result}, err
}

func (s *brakeServer) ReleaseBrake(ctx context.Context, request *replicav1.ReleaseBrakeRequest) (*replicav1.ReleaseBrakeResponse, error) {
	result, err := s.order(ctx, brake.State.Release, request.GetReason())
	return &replicav1.ReleaseBrakeResponse{Brake: result}, err
}

// order returns once a spec is both stored and in force.
func (s *brakeServer) order(ctx context.Context, give func(brake.State, string) bellows.BrakeSpec, reason string) (*replicav1.Brake, error) {
	if err := brake.CheckReason(reason); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if !s.fleet.isLoaded() {
		return nil, errBrakeNotLoaded
	}
	err := wait.PollUntilContextTimeout(ctx, orderRetry, orderTimeout, true, func(ctx context.Context) (bool, error) {
		err := s.fleet.change(ctx, func(object *bellows.Brake) { object.Spec = give(s.fleet.current(), reason) })
		if errors.Is(err, state.ErrBehind) {
			return false, nil
		}
		return s.fleet.stored() != nil, err // A new object has yet to come back by the stream.
	})
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "store the order: %v", err)
	}
	return s.current(), nil
}

func (s *brakeServer) current() *replicav1.Brake {
	b := s.fleet.current()
	out := &replicav1.Brake{On: b.On(), Engaged: b.Spec.Engaged, Reason: b.Spec.Reason, Message: b.Describe(s.fleet.env.Clock.Now())}
	if trip := b.Trip(); trip != nil {
		out.Trip = &replicav1.BrakeTrip{
			StartTime: rpc.Timestamp(trip.Time.Time), DeadlineTime: rpc.Timestamp(trip.Deadline.Time),
			Namespace: trip.Namespace, Dropping: trip.Dropping, Watched: trip.Watched,
		}
	}
	return out
}

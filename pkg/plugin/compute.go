package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/validation/field"

	pluginv1 "github.com/bellows-autoscaler/bellows/gen/bellows/plugin/v1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/pkg/rpc"
)

// Compute returns an algorithm's portrait.
func (r Registry) Compute(ctx context.Context, name string, request *pluginv1.ComputeRequest) (computed portrait.Portrait, err error) {
	err = r.call(ctx, name, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		reply, err := pluginv1.NewAlgorithmServiceClient(conn).Compute(ctx, request)
		if err != nil {
			return err
		}
		if computed, err = toPortrait(reply); err != nil {
			return err
		}
		computed.Message = cmp.Or(fmt.Sprintf("%.200s", reply.GetMessage()), fmt.Sprintf("computed by plug-in %q", name))
		return nil
	})
	return computed, err
}

func toPortrait(reply *pluginv1.ComputeResponse) (portrait.Portrait, error) {
	if len(reply.GetPoints()) == 0 {
		return portrait.Portrait{}, errors.New("its reply has no points")
	}
	if expires := reply.GetExpireTime(); expires != nil && (!expires.IsValid() || expires.GetSeconds() < 0) {
		return portrait.Portrait{}, errors.New("its reply has an expire_time that is no time from 1970 to 9999")
	}
	unchecked := portrait.Portrait{Expires: rpc.Time(reply.GetExpireTime())}
	for _, point := range reply.GetPoints() {
		if point.Replicas == nil {
			return portrait.Portrait{}, errors.New("its reply has a point without a count")
		}
		unchecked.Curve = append(unchecked.Curve, portrait.Point{Time: rpc.Time(point.GetTime()), Replicas: point.GetReplicas()})
	}
	return portrait.FromData(field.NewPath("reply"), *unchecked.Data())
}

package plugin

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"

	pluginv1 "github.com/bellows-autoscaler/bellows/gen/bellows/plugin/v1"
)

// Check returns whether a stability checker sees an anomaly, and its words.
func (r Registry) Check(ctx context.Context, name string, request *pluginv1.CheckRequest) (anomaly bool, message string, err error) {
	err = r.call(ctx, name, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		reply, err := pluginv1.NewStabilityCheckerServiceClient(conn).Check(ctx, request)
		if err != nil {
			return err
		}
		if reply.Anomaly == nil {
			return errors.New("its reply does not say whether there is an anomaly")
		}
		anomaly, message = reply.GetAnomaly(), fmt.Sprintf("%.200s", reply.GetMessage())
		return nil
	})
	return anomaly, message, err
}

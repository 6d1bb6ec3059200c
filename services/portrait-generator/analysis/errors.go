package analysis

import (
	"context"
	"errors"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/forecast"
)

const errorDomain = "bellows.dev"

// toStatus relies on package backtest, whose other errors are all the caller's to fix.
func toStatus(err error) error {
	code, info := codes.InvalidArgument, &errdetails.ErrorInfo{Domain: errorDomain, Reason: "INVALID_REQUEST"}
	switch short, isShort := errors.AsType[*forecast.ShortHistoryError](err); {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	case isShort:
		info.Metadata = map[string]string{"have": short.Have.String(), "need": short.Need.String()}
		fallthrough
	case errors.Is(err, backtest.ErrTooShort):
		code, info.Reason = codes.FailedPrecondition, "HISTORY_TOO_SHORT"
	case errors.Is(err, backtest.ErrTooLarge):
		info.Reason = "LIMIT_EXCEEDED"
	case errors.Is(err, errBusy):
		code, info.Reason = codes.ResourceExhausted, "BUSY"
	case errors.Is(err, errTooCostly):
		code, info.Reason = codes.DeadlineExceeded, "TOO_COSTLY"
	}
	st := status.New(code, err.Error())
	if detailed, err := st.WithDetails(info); err == nil {
		st = detailed
	}
	return st.Err()
}

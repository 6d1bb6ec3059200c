// Package rpc builds the gRPC servers and connections of all the services, so that they behave alike.
package rpc

import (
	"context"
	"fmt"
	"net"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
)

const (
	// Pings find a half-open connection, which no call would ever fail on by itself.
	pingInterval = 10 * time.Second
	pingTimeout  = 5 * time.Second
	// A page of 500 manifests can be larger than gRPC's default allows.
	maxResponseBytes = 64 << 20
)

// NewServer returns a server with reflection. Calls are counted first, so that
// those that panic or are forwarded are counted too.
func NewServer(log *zap.Logger, registry prometheus.Registerer, forwarder *Forwarder) *grpc.Server {
	metrics := grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram())
	registry.MustRegister(metrics)
	onPanic := recovery.WithRecoveryHandler(func(cause any) error {
		log.Error("A call panicked", zap.Any("cause", cause), zap.Stack("stack"))
		return status.Error(codes.Internal, "the server failed; its log says why")
	})
	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(metrics.UnaryServerInterceptor(), logCalls(log), recovery.UnaryServerInterceptor(onPanic), forwarder.unary),
		grpc.ChainStreamInterceptor(metrics.StreamServerInterceptor(), recovery.StreamServerInterceptor(onPanic), forwarder.stream),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingInterval, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
	)
	reflection.Register(server)
	return server
}

func logCalls(log *zap.Logger) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		response, err := handle(ctx, request)
		log.Debug("Served a call", zap.String("method", info.FullMethod), zap.Error(err))
		return response, err
	}
}

// Dial returns a plaintext connection to another service on this machine. It connects when it is first used.
func Dial(address string) (*grpc.ClientConn, error) {
	if err := CheckLoopback(address); err != nil {
		return nil, err
	}
	// By default gRPC waits up to two minutes before it tries a restarted peer again.
	retries := backoff.Config{BaseDelay: 200 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: pingTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
	)
}

// CheckLoopback refuses an address that another machine could reach, or that is on another machine.
func CheckLoopback(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("%s is not a loopback address such as 127.0.0.1:7401: calls carry no credentials, so they must stay on this machine", address)
	}
	return nil
}

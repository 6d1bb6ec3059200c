package rpc

import (
	"context"
	"errors"
	"io"
	"path"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// forwardedHeader stops two standbys that each take the other for the leader from passing a call back and forth.
const forwardedHeader = "bellows-forwarded"

var errNoLeader = status.Error(codes.Unavailable, "the service has no leader yet")

// A Leadership tells where a service's calls are answered.
type Leadership interface {
	// Leader returns the leader's address, which is empty if there is none, and whether it is this process.
	Leader() (address string, self bool)
}

// A Forwarder passes a standby's calls on to its leader. Messages travel as
// the unknown fields of an Empty, so it needs to know none of their types.
// The zero value forwards nothing.
type Forwarder struct {
	leaderships map[string]Leadership
}

// Registrar returns a registrar whose services are answered by the leader. Use it before serving.
func (f *Forwarder) Registrar(server grpc.ServiceRegistrar, leadership Leadership) grpc.ServiceRegistrar {
	if f.leaderships == nil {
		f.leaderships = map[string]Leadership{}
	}
	return registrarFunc(func(desc *grpc.ServiceDesc, implementation any) {
		f.leaderships["/"+desc.ServiceName] = leadership
		server.RegisterService(desc, implementation)
	})
}

type registrarFunc func(*grpc.ServiceDesc, any)

func (f registrarFunc) RegisterService(desc *grpc.ServiceDesc, implementation any) {
	f(desc, implementation)
}

// route returns a connection to the leader, or nil for a call that is answered here.
func (f *Forwarder) route(ctx context.Context, method string) (*grpc.ClientConn, error) {
	leadership, ok := f.leaderships[path.Dir(method)]
	if !ok {
		return nil, nil
	}
	address, self := leadership.Leader()
	if self {
		return nil, nil
	}
	if address == "" || len(metadata.ValueFromIncomingContext(ctx, forwardedHeader)) > 0 {
		return nil, errNoLeader
	}
	conn, err := Dial(address)
	if err != nil {
		return nil, status.Errorf(codes.Unavailable, "reach the leader: %v", err)
	}
	return conn, nil
}

func (f *Forwarder) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	leader, err := f.route(ctx, info.FullMethod)
	if err != nil {
		return nil, err
	}
	if leader == nil {
		return handle(ctx, request)
	}
	defer leader.Close()
	response := &emptypb.Empty{}
	return response, leader.Invoke(forwarded(ctx), info.FullMethod, request, response)
}

// stream forwards calls that have one request, as all of Bellows's streams do.
func (f *Forwarder) stream(server any, client grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	leader, err := f.route(client.Context(), info.FullMethod)
	if err != nil {
		return err
	}
	if leader == nil {
		return handle(server, client)
	}
	defer leader.Close()

	message := &emptypb.Empty{}
	if err := client.RecvMsg(message); err != nil {
		return err
	}
	upstream, err := leader.NewStream(forwarded(client.Context()), &grpc.StreamDesc{ServerStreams: true}, info.FullMethod)
	if err != nil {
		return err
	}
	for err = upstream.SendMsg(message); err == nil; {
		message := &emptypb.Empty{}
		if err = upstream.RecvMsg(message); err == nil {
			err = client.SendMsg(message)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func forwarded(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, forwardedHeader, "true")
}

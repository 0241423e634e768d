package server

import (
	"cmp"
	"context"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/audit"
)

const (
	streamsPerToken    = 100
	callsPerConnection = 10_000
)

var (
	errTooManyStreams = status.Errorf(codes.ResourceExhausted, "a token may have %d streams open on a replica", streamsPerToken)
	errSilent         = status.Errorf(codes.DeadlineExceeded, "the caller sent nothing for %v", daemon.BodyPatience)
)

func (s *Server) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	arrived(stream.Context())
	if access.Rules[info.FullMethod].Role == access.Public {
		return handler(service, stream)
	}
	return s.intercept(stream.Context(), info.FullMethod, func(ctx context.Context) error {
		caller := access.CallerOf(ctx)
		// Every dispatcher and executor has a stream, and all have one token.
		if caller.Role != access.Service {
			defer s.streams.add(caller.Name, -1)
			if s.streams.add(caller.Name, 1) > streamsPerToken {
				return errTooManyStreams
			}
		}
		ctx, end := context.WithCancelCause(ctx)
		defer end(nil)
		if caller.TokenID != 0 {
			go s.watchToken(ctx, end)
		}
		guarded := &guardedStream{ServerStream: stream, ctx: ctx, server: s, method: info.FullMethod}
		err := handler(service, guarded)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		s.record(ctx, guarded.entry, guarded.lastReply, err)
		return err
	})
}

// streamCounts are the open streams, by token.
type streamCounts struct {
	mu   sync.Mutex
	open map[string]int
}

func (c *streamCounts) add(token string, n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[token] += n; c.open[token] <= 0 {
		delete(c.open, token)
	}
	return c.open[token]
}

// A guardedStream puts its messages through the checks of a unary call's, and ends with its context.
type guardedStream struct {
	grpc.ServerStream
	ctx    context.Context
	server *Server
	method string

	begun     bool
	entry     *audit.Entry
	lastReply proto.Message
}

func (g *guardedStream) Context() context.Context { return g.ctx }

func (g *guardedStream) RecvMsg(message any) (err error) {
	// gRPC cannot be interrupted in a receive, except by the handler's return.
	received := make(chan error, 1)
	request := message.(proto.Message).ProtoReflect().New().Interface()
	go func() { received <- g.ServerStream.RecvMsg(request) }()
	select {
	case err = <-received:
	case <-time.After(daemon.BodyPatience):
		err = errSilent
	case <-g.ctx.Done():
		err = context.Cause(g.ctx)
	}
	if err != nil {
		return err
	}
	if g.begun {
		err = cmp.Or(g.server.validate(request), access.ScopeOf(g.ctx).Admit(request, false))
	} else {
		g.begun = true
		g.entry, err = g.server.admit(g.ctx, g.method, request)
	}
	if err == nil {
		proto.Merge(message.(proto.Message), request)
	}
	return err
}

func (g *guardedStream) SendMsg(message any) error {
	g.lastReply = message.(proto.Message)
	if err := cmp.Or(context.Cause(g.ctx), g.server.release(g.ctx, g.method, g.lastReply)); err != nil {
		return err
	}
	return g.ServerStream.SendMsg(message)
}

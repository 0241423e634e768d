// Package server puts the API on the network. REST is a gRPC client, so both go
// through the same interceptors.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"buf.build/go/protovalidate"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/test/bufconn"

	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/audit"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

// Options configure a Server.
type Options struct {
	Log                      zerolog.Logger
	Metrics                  prometheus.Registerer
	AdminToken, ServiceToken string
	Catalog                  *catalog.Catalog
	Audit                    *audit.Log
	// Register adds the API's services.
	Register func(grpc.ServiceRegistrar)
}

const streamWorkers = 128

// Server serves gRPC on a listener, and REST as an http.Handler.
type Server struct {
	REST http.Handler

	options   Options
	fixed     map[catalog.Digest]access.Caller
	streams   streamCounts
	validator protovalidate.Validator
	trouble   *daemon.Trouble
	grpc      *grpc.Server
	health    *health.Server
	gateway   *grpc.ClientConn
	open      atomic.Bool
}

// Start serves on the listener. Until Open, the API answers "unavailable".
func Start(listener net.Listener, options Options) (s *Server, err error) {
	s = &Server{options: options, health: health.NewServer(), trouble: daemon.NewTrouble(options.Log, "serving the API")}
	s.fixed, s.streams.open = fixedCallers(options), map[string]int{}
	if s.validator, err = protovalidate.New(); err != nil {
		return nil, err
	}
	observer := newObserver(options.Log, options.Metrics)
	s.grpc = grpc.NewServer(
		grpc.ChainUnaryInterceptor(observer.unary, s.unary),
		grpc.ChainStreamInterceptor(observer.stream, s.stream),
		grpc.MaxRecvMsgSize(apiclient.MaxMessageBytes),
		grpc.InTapHandle(awaitRequest),
		grpc.MaxConcurrentStreams(callsPerConnection),
		// Goroutines that are used again need not grow their stacks for each call.
		grpc.NumStreamWorkers(streamWorkers),
		grpc.MaxHeaderListSize(daemon.MaxHeaderBytes),
		grpc.ConnectionTimeout(10*time.Second),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		// Clients look for new replicas only when a connection ends.
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: 5 * time.Minute, Time: time.Minute}),
	)
	options.Register(s.grpc)
	s.health.SetServingStatus("", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	grpc_health_v1.RegisterHealthServer(s.grpc, s.health)
	reflection.Register(s.grpc)

	inside := bufconn.Listen(256 << 10)
	s.gateway, err = grpc.NewClient("passthrough:///control",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return inside.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(apiclient.MaxMessageBytes)))
	if err != nil {
		return nil, err
	}
	if s.REST, err = newGateway(s.gateway); err != nil {
		return nil, errors.Join(err, s.gateway.Close())
	}
	for _, l := range []net.Listener{listener, inside} {
		go func() { _ = s.grpc.Serve(l) }() // It ends at Stop.
	}
	return s, nil
}

// Open lets calls through to the API.
func (s *Server) Open() {
	s.open.Store(true)
	s.health.Resume()
}

// Stop lets the calls under way end, for as long as ctx lasts.
func (s *Server) Stop(ctx context.Context) {
	s.health.Shutdown()
	defer context.AfterFunc(ctx, s.grpc.Stop)()
	_ = s.gateway.Close()
	s.grpc.GracefulStop()
}

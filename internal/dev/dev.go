// Package dev runs all of simpoll in one process, with Redis and PostgreSQL as
// its children, and for a demo simulated carriers too.
package dev

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/certs"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/localdb"
	"github.com/simpoll/simpoll/libs/worker"
	"github.com/simpoll/simpoll/services/control"
	"github.com/simpoll/simpoll/services/dispatcher"
	"github.com/simpoll/simpoll/services/executor"
)

// Options describe a run. The addresses and the token are made up if empty.
type Options struct {
	Dir string
	// Demo adds simulated carriers and a fleet. A directory that has had them keeps them.
	Demo                   bool
	GRPCListen, HTTPListen string
	AdminToken             string
	Log                    zerolog.Logger
}

// Access is how to reach a run.
type Access struct {
	// Control is the gRPC address.
	Control string `json:"control"`
	// URL is that of REST and the console.
	URL string `json:"url"`
	// TokenFile holds the admin token.
	TokenFile string `json:"token_file"`
	Demo      *Demo  `json:"demo,omitempty"`
	// SignIn opens the console as the admin. It holds the token, so only a run with Demo has one.
	SignIn string `json:"sign_in,omitempty"`
}

// Run starts everything, calls ready, and goes on until ctx ends or a part does.
func Run(ctx context.Context, options Options, ready func(Access) error) error {
	dir, err := openDataDir(options.Dir, options.AdminToken)
	if err != nil {
		return err
	}
	defer dir.close()

	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &stack{Options: options, dir: dir, abort: abort}
	access, err := s.start(running)
	if err == nil {
		err = ready(access)
	}
	if err == nil {
		<-running.Done()
	}
	if ctx.Err() != nil {
		err = nil
	} else if running.Err() != nil {
		err = context.Cause(running)
	}
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// stack is the parts of a run. They stop in reverse order, so each outlasts those that use it.
type stack struct {
	Options
	dir   *dataDir
	stops []func() error
	// abort ends the run because a part has ended.
	abort context.CancelCauseFunc
}

func (s *stack) start(ctx context.Context) (access Access, err error) {
	// The services' other settings come from the environment, as they do in production.
	c, d, e := control.DefaultConfig(), dispatcher.DefaultConfig(), executor.DefaultConfig()
	grpcDefault, httpDefault := c.GRPCListen, c.HTTPListen
	e.ShutdownGrace = 3 * time.Second
	if err := errors.Join(daemon.Load("", &c), daemon.Load("", &d), daemon.Load("", &e)); err != nil {
		return access, err
	}
	if c.GRPCListen, err = listenAddress(&c.Base, s.GRPCListen, grpcDefault); err != nil {
		return access, daemon.Invalid("grpc_listen", err)
	}
	if c.HTTPListen, err = listenAddress(&c.Base, s.HTTPListen, httpDefault); err != nil {
		return access, daemon.Invalid("http_listen", err)
	}
	trust, err := certs.Client(c.TLSCAFile)
	if err != nil {
		return access, daemon.Invalid("tls_ca_file", err)
	}
	scheme := "https://"
	if !c.ServesTLS() {
		scheme, trust = "http://", nil
	}
	access = Access{Control: dialAddress(c.GRPCListen), URL: scheme + dialAddress(c.HTTPListen), TokenFile: s.dir.path(adminTokenFile)}

	if c.PostgresURL, err = s.startDatabase(ctx, "postgres", localdb.StartPostgres); err != nil {
		return access, err
	}
	if c.RedisURL, err = s.startDatabase(ctx, "redis", localdb.StartRedis, "--appendonly", "yes", "--save", ""); err != nil {
		return access, err
	}
	nsqd, err := s.startNSQD()
	if err != nil {
		return access, fmt.Errorf("nsqd: %w", err)
	}
	c.AdminToken, c.ServiceToken, c.SecretKey, c.Log = s.dir.adminToken, s.dir.serviceToken, s.dir.secretKey, s.logOf("control")
	d.Log, e.Log = s.logOf("dispatcher"), s.logOf("executor")
	for _, w := range []*worker.Settings{&d.Settings, &e.Settings} {
		w.RedisURL, w.ServiceToken, w.HTTPListen = c.RedisURL, c.ServiceToken, anyLoopbackPort
		w.Control, w.NSQD, w.NSQLookupd = access.Control, []string{nsqd}, nil
		w.ControlTLS, w.NSQTLS = c.ServesTLS(), false
	}

	s.startService("control", func(ctx context.Context) error { return control.Run(ctx, c) })
	conn, err := apiclient.Dial(access.Control, c.AdminToken, apiclient.WithTLS(trust))
	if err != nil {
		return access, err
	}
	defer conn.Close()
	if err := awaitStats(ctx, conn, func(*pb.PollingStats) bool { return true }); err != nil {
		return access, err
	}
	// The demo's accounts must have their new addresses before any call is made.
	if access.Demo, err = s.startDemo(ctx, conn); err != nil {
		return access, fmt.Errorf("demo: %w", err)
	}
	if s.Demo {
		access.SignIn = access.URL + "/#token=" + url.QueryEscape(c.AdminToken)
	}
	s.startService("executor", func(ctx context.Context) error { return executor.Run(ctx, e) })
	s.startService("dispatcher", func(ctx context.Context) error { return dispatcher.Run(ctx, d) })
	return access, awaitStats(ctx, conn, func(stats *pb.PollingStats) bool {
		return len(stats.GetDispatchers()) > 0 && len(stats.GetExecutors()) > 0
	})
}

func (s *stack) logOf(service string) zerolog.Logger {
	return s.Log.With().Str("service", service).Logger()
}

func (s *stack) startDatabase(ctx context.Context, name string, start func(context.Context, localdb.Options) (*localdb.Server, error), args ...string) (url string, err error) {
	server, err := start(ctx, localdb.Options{Dir: s.dir.path(name), Args: args})
	if err != nil {
		return "", err
	}
	s.stops = append(s.stops, server.Stop)
	go func() {
		<-server.Done()
		s.abort(fmt.Errorf("%s has ended: see its log in %s", name, s.dir.path(name)))
	}()
	return server.URL(), nil
}

func (s *stack) startService(name string, run func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := daemon.Guard(ctx, run); err != nil {
			s.abort(fmt.Errorf("%s: %w", name, err))
		}
	}()
	s.stops = append(s.stops, func() error {
		cancel()
		<-done
		return nil
	})
}

func awaitStats(ctx context.Context, conn *grpc.ClientConn, good func(*pb.PollingStats) bool) error {
	for daemon.Sleep(ctx, 25*time.Millisecond) {
		stats, err := pb.NewStatsServiceClient(conn).GetPollingStats(ctx, &pb.GetPollingStatsRequest{})
		if status.Code(err) != codes.Unavailable && (err != nil || good(stats)) {
			return err
		}
	}
	return ctx.Err()
}

package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/simpoll/simpoll/libs/certs"
	"github.com/simpoll/simpoll/libs/keyspace"
)

// MaxHeaderBytes bounds a request's headers, with its URL.
const MaxHeaderBytes = 1 << 20

// Service is the frame of a running service: its name, log, Redis client and HTTP listener.
type Service struct {
	// ID tells this process from all others.
	ID      string
	Log     zerolog.Logger
	Redis   redis.UniversalClient
	Metrics *prometheus.Registry
	// Mux serves the probes and metrics, and whatever the service adds.
	Mux *http.ServeMux

	server      *http.Server
	ready, live probes
	panics      *prometheus.CounterVec
	loops       sync.WaitGroup
}

// Start opens the HTTP listener. The service is not ready until AwaitRedis has passed. Close it when done.
func Start(ctx context.Context, base Base) (*Service, error) {
	trust, err := certs.Client(base.TLSCAFile)
	if err != nil {
		return nil, Invalid("tls_ca_file", err)
	}
	rdb, err := keyspace.OpenTrusting(base.RedisURL, trust.RootCAs)
	if err != nil {
		return nil, Invalid("redis_url", err)
	}
	listener, err := base.Listen(ctx, base.HTTPListen, "http/1.1")
	if err != nil {
		return nil, errors.Join(Invalid("http_listen", err), rdb.Close())
	}
	host, _ := os.Hostname() // It only makes the id easier to place.
	s := &Service{
		ID: host + "-" + strings.ToLower(rand.Text()[:6]), Log: base.Log, Redis: rdb,
		Metrics: prometheus.NewRegistry(), Mux: http.NewServeMux(),
	}
	s.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.panics = promauto.With(s.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "simpoll_loop_panics_total", Help: "Panics from which a background loop was restarted.",
	}, []string{"loop"})
	s.ReadyWhen("redis", s.checkRedis)
	// Without it, a probe that came before the service had added its own checks would pass.
	s.ReadyWhen("start", func(context.Context) error { return errors.New("not finished") })
	s.Mux.Handle("GET /healthz", &s.live)
	s.Mux.Handle("GET /readyz", &s.ready)
	s.Mux.Handle("GET /metrics", promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}))
	s.server = &http.Server{
		Handler: impatient(s.Mux, BodyPatience), MaxHeaderBytes: MaxHeaderBytes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: log.New(debugLog{s.Log}, "", 0),
	}
	go func() { _ = s.server.Serve(listener) }() // It ends when Close closes the listener.
	s.Log.Info().Str("id", s.ID).Str("version", Version).Stringer("http", listener.Addr()).Msg("started")
	return s, nil
}

// debugLog takes net/http's complaints, such as a failed handshake, which any stranger can cause.
type debugLog struct{ log zerolog.Logger }

func (l debugLog) Write(line []byte) (int, error) {
	l.log.Debug().Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}

func (s *Service) checkRedis(ctx context.Context) error { return keyspace.Check(ctx, s.Redis) }

// ReadyWhen adds a dependency to /readyz.
func (s *Service) ReadyWhen(name string, check Check) { s.ready.add(name, check) }

// LiveWhen adds a check to /healthz. It should fail only for what a restart cures.
func (s *Service) LiveWhen(name string, check Check) { s.live.add(name, check) }

// AwaitRedis waits for a Redis that is fit for use, and reports whether one came before ctx ended.
// From then on it watches for a layout that needs a later release.
func (s *Service) AwaitRedis(ctx context.Context) bool {
	if !s.Await(ctx, "redis", s.checkRedis) || !s.Await(ctx, "redis's layout", s.checkLayout) {
		return false
	}
	s.ReadyWhen("start", func(context.Context) error { return nil })
	s.Every(ctx, "checking Redis's layout", time.Second, s.checkLayout)
	return true
}

// Await repeats a step until it works, and reports whether it did before ctx ended.
func (s *Service) Await(ctx context.Context, name string, step Check) bool {
	trouble := NewTrouble(s.Log, "waiting for "+name)
	for {
		err := step(ctx)
		if trouble.Note(ctx, err); err == nil {
			return true
		}
		if !Sleep(ctx, 200*time.Millisecond) {
			return false
		}
	}
}

// Go supervises a loop in the background. Close waits for it.
func (s *Service) Go(ctx context.Context, name string, loop func(context.Context)) {
	s.loops.Go(func() { s.Supervise(ctx, name, loop) })
}

// Supervise runs a loop until it returns. A panic is logged and counted, and the loop starts again.
func (s *Service) Supervise(ctx context.Context, name string, loop func(context.Context)) {
	panics := s.panics.WithLabelValues(name)
	panicked := func() (panicked bool) {
		defer func() {
			if cause := recover(); cause != nil {
				panicked = true
				panics.Inc()
				s.Log.Error().Str("loop", name).Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("loop panicked, and restarts")
			}
		}()
		loop(ctx)
		return false
	}
	for panicked() && Sleep(ctx, time.Second) { //nolint:revive // The condition is the work.
	}
}

// StopHTTP lets HTTP requests under way end, for as long as ctx lasts.
func (s *Service) StopHTTP(ctx context.Context) {
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close()
	}
}

// Close waits for the loops, whose context must have ended, and frees the rest.
func (s *Service) Close() {
	s.loops.Wait()
	_ = s.server.Close()
	_ = s.Redis.Close()
	s.Log.Info().Msg("stopped")
}

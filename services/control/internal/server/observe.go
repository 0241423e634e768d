package server

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"
	otelcodes "go.opentelemetry.io/otel/codes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/simpoll/simpoll/libs/tracing"
)

// requestIDKey is the trailer, and over REST the header, that gives a caller the id under which its call is logged.
const requestIDKey = "x-request-id"

// An observer counts, times and traces calls. It stands outside the token check, so that refused calls count too.
type observer struct {
	log      zerolog.Logger
	calls    *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newObserver(log zerolog.Logger, registry prometheus.Registerer) *observer {
	with := promauto.With(registry)
	return &observer{
		log: log,
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "simpoll_api_calls_total", Help: "API calls that have ended, over gRPC and REST, by method and gRPC code.",
		}, []string{"method", "code"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "simpoll_api_call_seconds", Help: "How long API calls took.", Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
		}, []string{"method"}),
	}
}

func (o *observer) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
	err = o.observe(ctx, info.FullMethod, func(ctx context.Context) (err error) {
		reply, err = handler(ctx, request)
		return err
	})
	return reply, err
}

func (o *observer) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return o.observe(stream.Context(), info.FullMethod, func(ctx context.Context) error { return handler(service, streamIn{stream, ctx}) })
}

// streamIn gives a stream another context.
type streamIn struct {
	grpc.ServerStream
	ctx context.Context
}

func (s streamIn) Context() context.Context { return s.ctx }

func (o *observer) observe(ctx context.Context, fullMethod string, handle func(context.Context) error) error {
	if !strings.HasPrefix(fullMethod, "/simpoll.") {
		return handle(ctx)
	}
	began, method := time.Now(), path.Base(fullMethod)
	ctx, span := tracing.Serve(ctx, fullMethod[1:], strings.Join(metadata.ValueFromIncomingContext(ctx, "traceparent"), ""))
	defer span.End()
	id := tracing.RequestID(ctx)
	_ = grpc.SetTrailer(ctx, metadata.MD{requestIDKey: {id}}) // It fails only if the caller has gone.

	err := handle(ctx)
	code, took := status.Code(err).String(), time.Since(began)
	if err != nil {
		span.SetStatus(otelcodes.Error, code)
	}
	o.calls.WithLabelValues(method, code).Inc()
	o.duration.WithLabelValues(method).Observe(took.Seconds())
	o.log.Debug().Str("method", method).Str("request_id", id).Str("code", code).Dur("ms", took).Msg("served")
	return err
}

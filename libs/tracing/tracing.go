// Package tracing follows a request from the API to the carrier's call. Its
// trace id is also the request id in logs, whether or not traces are exported.
package tracing

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

var tracer = otel.Tracer("github.com/simpoll/simpoll")

// Export sends spans over OTLP/HTTP, if the standard OTEL_* variables name an endpoint. Call stop at exit.
func Export(ctx context.Context, service string, failed func(error)) (stop func(context.Context) error, err error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return func(context.Context) error { return nil }, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	named, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", service)), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(named))
	otel.SetTracerProvider(provider)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(failed))
	return provider.Shutdown, nil
}

// Serve starts the span of an API call, under the caller's W3C traceparent if that is not empty.
func Serve(ctx context.Context, method, traceparent string) (context.Context, trace.Span) {
	if traceparent != "" {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
	}
	ctx, span := tracer.Start(ctx, method, trace.WithSpanKind(trace.SpanKindServer))
	if span.SpanContext().IsValid() {
		return ctx, span
	}
	// Nothing is exported, but the request still needs an id.
	var ids trace.SpanContextConfig
	binary.LittleEndian.PutUint64(ids.TraceID[:], rand.Uint64())
	binary.LittleEndian.PutUint64(ids.TraceID[8:], rand.Uint64())
	binary.LittleEndian.PutUint64(ids.SpanID[:], rand.Uint64())
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(ids)), span
}

// RequestID names the API call that ctx belongs to.
func RequestID(ctx context.Context) string {
	return trace.SpanContextFromContext(ctx).TraceID().String()
}

// Origin packs the span of ctx, so that it can wait in Redis with a card. It is empty if there is none.
func Origin(ctx context.Context) string {
	span := trace.SpanContextFromContext(ctx)
	if !span.IsValid() {
		return ""
	}
	traceID, spanID := span.TraceID(), span.SpanID()
	return string(traceID[:]) + string(spanID[:]) + string([]byte{byte(span.TraceFlags())})
}

const originSize = len(trace.TraceID{}) + len(trace.SpanID{}) + 1

// Resume starts the span of a carrier call under an Origin.
func Resume(origin, name string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	ctx := context.Background()
	if packed := []byte(origin); len(packed) == originSize {
		ctx = trace.ContextWithRemoteSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{
			TraceID: trace.TraceID(packed), SpanID: trace.SpanID(packed[len(trace.TraceID{}):]), TraceFlags: trace.TraceFlags(packed[originSize-1]),
		}))
	}
	return tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attributes...))
}

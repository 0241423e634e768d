package server

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
)

var restServices = []func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error{
	pb.RegisterAccessServiceHandler,
	pb.RegisterAccountServiceHandler,
	pb.RegisterAlertServiceHandler,
	pb.RegisterCardServiceHandler,
	pb.RegisterCheckServiceHandler,
	pb.RegisterCommandServiceHandler,
	pb.RegisterDoctorServiceHandler,
	pb.RegisterEventServiceHandler,
	pb.RegisterHistoryServiceHandler,
	pb.RegisterJobServiceHandler,
	pb.RegisterPollingConfigServiceHandler,
	pb.RegisterStatsServiceHandler,
	pb.RegisterSystemServiceHandler,
	pb.RegisterWebhookServiceHandler,
	registerFileHandlers,
}

func newGateway(conn *grpc.ClientConn) (http.Handler, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, restJSON),
		runtime.SetQueryParameterParser(strictQuery{}),
		// curl -d sends a form's content type, which the gateway would take for a GET in disguise.
		runtime.WithDisablePathLengthFallback(),
		runtime.WithIncomingHeaderMatcher(func(key string) (string, bool) { return key, strings.EqualFold(key, "traceparent") }),
		runtime.WithOutgoingTrailerMatcher(func(string) (string, bool) { return "", false }),
		runtime.WithForwardResponseOption(func(ctx context.Context, w http.ResponseWriter, _ proto.Message) error {
			showRequestID(ctx, w)
			return nil
		}),
		runtime.WithErrorHandler(func(ctx context.Context, mux *runtime.ServeMux, m runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
			showRequestID(ctx, w)
			runtime.DefaultHTTPErrorHandler(ctx, mux, m, w, r, withoutEcho(err))
		}),
		runtime.WithOutgoingHeaderMatcher(func(string) (string, bool) { return "", false }),
	)
	for _, register := range restServices {
		if err := register(context.Background(), mux, conn); err != nil {
			return nil, err
		}
	}
	return limitBody(mux), nil
}

var echoedValue = regexp.MustCompile(`(?s)^((?:\w+: )?proto:.*?(?:unexpected token|invalid value for string field \w+)):? .*`)

// withoutEcho drops the value that the JSON parser quotes, which may be a secret in the wrong shape.
func withoutEcho(err error) error {
	if match := echoedValue.FindStringSubmatch(status.Convert(err).Message()); match != nil {
		return status.Error(codes.InvalidArgument, match[1])
	}
	return err
}

func showRequestID(ctx context.Context, w http.ResponseWriter) {
	if md, ok := runtime.ServerMetadataFromContext(ctx); ok {
		for _, id := range md.TrailerMD.Get(requestIDKey) {
			w.Header().Set(requestIDKey, id)
		}
	}
}

func limitBody(mux *runtime.ServeMux) http.Handler {
	const limit = apiclient.MaxMessageBytes
	bounded := http.MaxBytesHandler(mux, limit)
	refusal := tooLarge(fmt.Sprintf("the request body is too large: the limit is %d MiB", limit>>20))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case r.URL.Path == importPath: // A file has limits of its own.
			mux.ServeHTTP(w, r)
		case r.ContentLength > limit:
			runtime.HTTPError(r.Context(), mux, restJSON, w, r, refusal)
		default:
			bounded.ServeHTTP(w, r)
		}
	})
}

func tooLarge(message string) error {
	return &runtime.HTTPStatusError{HTTPStatus: http.StatusRequestEntityTooLarge, Err: status.Error(codes.InvalidArgument, message)}
}

// strictQuery refuses unknown parameters. A misspelt filter would otherwise list everything.
type strictQuery struct{}

func (strictQuery) Parse(message proto.Message, values url.Values, filter *utilities.DoubleArray) error {
	fields := message.ProtoReflect().Descriptor().Fields()
	for key := range values {
		name, _, _ := strings.Cut(strings.ReplaceAll(key, "[", "."), ".")
		if fields.ByName(protoreflect.Name(name)) == nil && fields.ByJSONName(name) == nil {
			return fmt.Errorf("unknown query parameter %q", key)
		}
		// An empty filter is no filter.
		if len(values[key]) == 1 && values.Get(key) == "" {
			delete(values, key)
		}
	}
	return new(runtime.DefaultQueryParser).Parse(message, values, filter)
}

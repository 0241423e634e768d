package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"buf.build/go/protovalidate"
	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

func (s *Server) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
	err = s.intercept(ctx, info.FullMethod, func() error {
		if err := s.validate(request); err != nil {
			return err
		}
		reply, err = handler(ctx, request)
		return err
	})
	return reply, err
}

func (s *Server) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return s.intercept(stream.Context(), info.FullMethod, func() error { return handler(service, validatedStream{stream, s}) })
}

var errStarting = status.Error(codes.Unavailable, "control is waiting for PostgreSQL or Redis")

// intercept is what every call passes through, in order: recovery, the token, readiness, and on the way out its error.
func (s *Server) intercept(ctx context.Context, method string, handle func() error) (err error) {
	if strings.HasPrefix(method, "/grpc.health.v1.Health/") {
		return handle()
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.options.Log.Error().Str("method", method).Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a call panicked")
			err = errInternal
		}
	}()
	if err := s.authorize(ctx, method); err != nil {
		return err
	}
	// The doctor is there to say why control is not ready.
	if !s.open.Load() && method != pb.DoctorService_Diagnose_FullMethodName {
		return errStarting
	}
	return s.translate(ctx, method, handle())
}

type validatedStream struct {
	grpc.ServerStream
	server *Server
}

func (v validatedStream) RecvMsg(message any) error {
	if err := v.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	return v.server.validate(message)
}

func (s *Server) validate(request any) error {
	err := s.validator.Validate(request.(proto.Message))
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		return err
	}
	violations := make([]*errdetails.BadRequest_FieldViolation, len(invalid.Violations))
	for i, v := range invalid.Violations {
		violations[i] = &errdetails.BadRequest_FieldViolation{Field: protovalidate.FieldPathString(v.Proto.GetField()), Description: plainly(v.Proto.GetMessage())}
	}
	return fault.Violations(violations...)
}

// patternWords puts the protos' patterns into words.
var patternWords = []struct{ part, words string }{
	{`\P{Cc}`, "must have no control characters"},
	{`[A-Za-z0-9._-]{0,47}`, "must be 1 to 48 letters, digits, dots, dashes and underscores, starting with a letter or digit"},
	{`[a-z0-9_.-]{0,63}`, "must be 1 to 64 lower-case letters, digits, dots, dashes and underscores"},
	{`\+?[0-9]{1,20}`, "must be up to 20 digits, with or without a leading +"},
	{`[0-9A-Za-z]{0,22}`, "must be up to 22 letters and digits"},
	{`|now)`, "must be a next_after, an event's id, or now"},
}

func plainly(message string) string {
	for _, pattern := range patternWords {
		if strings.Contains(message, pattern.part) {
			return pattern.words
		}
	}
	return message
}

var errInternal = status.Error(codes.Internal, "simpoll failed: its log has the cause")

// translate is the one place where errors become statuses. A driver's words go to the log, never to the caller.
func (s *Server) translate(ctx context.Context, method string, err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	if errors.Is(err, queue.ErrNotLoaded) {
		return status.Error(codes.Unavailable, "the account's schedule is being loaded: try again")
	}
	// The classes of a lost connection, a rolled-back transaction, exhausted resources and a shutdown.
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && !strings.Contains("08 25 40 53 57", pgErr.Code[:2]) {
		s.options.Log.Error().Str("method", method).Err(err).Msg("a call failed")
		return errInternal
	}
	s.trouble.Note(ctx, fmt.Errorf("%s: %w", method, err))
	return status.Error(codes.Unavailable, "PostgreSQL or Redis did not do its part: try again")
}

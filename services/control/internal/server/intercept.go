package server

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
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
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/audit"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

func (s *Server) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (reply any, err error) {
	arrived(ctx)
	if access.Rules[info.FullMethod].Role == access.Public {
		return handler(ctx, request)
	}
	err = s.intercept(ctx, info.FullMethod, func(ctx context.Context) error {
		entry, err := s.admit(ctx, info.FullMethod, request.(proto.Message))
		if err != nil {
			return err
		}
		reply, err = handler(ctx, request)
		message, _ := reply.(proto.Message)
		if s.record(ctx, entry, message, err); err != nil {
			return err
		}
		return s.release(ctx, info.FullMethod, message)
	})
	return reply, err
}

var errStarting = status.Error(codes.Unavailable, "control is waiting for PostgreSQL or Redis")

// intercept is what every call passes through, in order: recovery, the token, its role, readiness, and on the way out its error.
func (s *Server) intercept(ctx context.Context, method string, handle func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.options.Log.Error().Str("method", method).Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a call panicked")
			err = errInternal
		}
	}()
	caller, err := s.authenticate(ctx)
	if err != nil {
		return s.translate(ctx, method, err)
	}
	if err := caller.May(method); err != nil {
		return err
	}
	// The doctor is there to say why control is not ready.
	if !s.open.Load() && method != pb.DoctorService_Diagnose_FullMethodName {
		return errStarting
	}
	return s.translate(ctx, method, handle(access.With(ctx, caller)))
}

// admit is what a request passes through, in order: validation, the token's accounts, and the audit log.
func (s *Server) admit(ctx context.Context, method string, request proto.Message) (*audit.Entry, error) {
	if err := s.validate(request); err != nil {
		return nil, err
	}
	if err := access.ScopeOf(ctx).Admit(request, access.Rules[method].Scoping == access.Named); err != nil {
		return nil, err
	}
	return s.options.Audit.Begin(ctx, method, request)
}

// record cannot fail a call: its entry is stored already, and only tidied here.
func (s *Server) record(ctx context.Context, entry *audit.Entry, reply proto.Message, outcome error) {
	if err := entry.End(ctx, reply, outcome); err != nil {
		s.trouble.Note(ctx, fmt.Errorf("completing an audit entry: %w", err))
	}
}

// release is what a reply passes through.
func (s *Server) release(ctx context.Context, method string, reply proto.Message) error {
	if access.ScopeOf(ctx).Leaks(reply) {
		s.options.Log.Error().Str("method", method).Msg("a reply was withheld, because it names an account beyond its token's")
		return errInternal
	}
	return nil
}

func (s *Server) validate(request proto.Message) error {
	err := s.validator.Validate(request)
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
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && !slices.Contains([]string{"08", "25", "40", "53", "57"}, pgErr.Code[:2]) {
		s.options.Log.Error().Str("method", method).Err(err).Msg("a call failed")
		return errInternal
	}
	s.trouble.Note(ctx, fmt.Errorf("%s: %w", method, err))
	return status.Error(codes.Unavailable, "PostgreSQL or Redis did not do its part: try again")
}

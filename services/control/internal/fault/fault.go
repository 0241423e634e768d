// Package fault makes the errors that are fit to show an API caller. Any other
// error reaches the caller only as "unavailable" or "internal".
package fault

import (
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Invalid refuses one field of a request.
func Invalid(field, format string, args ...any) error {
	return Violations(&errdetails.BadRequest_FieldViolation{Field: field, Description: fmt.Sprintf(format, args...)})
}

// Violations refuses a request for several fields. The message names the first few.
func Violations(all ...*errdetails.BadRequest_FieldViolation) error {
	const named, detailed = 3, 100
	var parts []string
	for _, v := range all[:min(len(all), named)] {
		parts = append(parts, strings.TrimPrefix(v.GetField()+": "+v.GetDescription(), ": "))
	}
	if len(all) > named {
		parts = append(parts, fmt.Sprintf("and %d more", len(all)-named))
	}
	refusal := status.New(codes.InvalidArgument, strings.Join(parts, "; "))
	if withFields, err := refusal.WithDetails(&errdetails.BadRequest{FieldViolations: all[:min(len(all), detailed)]}); err == nil {
		return withFields.Err()
	}
	return refusal.Err()
}

// NotFound says that there is no such thing.
func NotFound(kind string, id any) error {
	return status.Errorf(codes.NotFound, "there is no %s %v", kind, id)
}

// Exists says that there is such a thing already.
func Exists(kind string, id any) error {
	return status.Errorf(codes.AlreadyExists, "there is already a %s %v", kind, id)
}

// Refused turns down a request that is sound, but not in the present state.
func Refused(format string, args ...any) error {
	return status.Errorf(codes.FailedPrecondition, format, args...)
}

package cli

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The exit codes, as docs/cli.md lists them.
const (
	exitOK              = 0
	exitFailed          = 1
	exitUsage           = 2
	exitNotFound        = 3
	exitRefused         = 4
	exitUnauthenticated = 5
	exitUnreachable     = 6
	exitUnfinished      = 7
	exitInterrupted     = 130
)

// failure is an error in plain words, with its exit code.
type failure struct {
	code    int
	message string
}

func (f *failure) Error() string { return f.message }

func fail(code int, format string, args ...any) error {
	return &failure{code, fmt.Sprintf(format, args...)}
}

// explain is the one place where errors become words and exit codes.
func (c *api) explain(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	answer := status.Convert(err)
	switch message := answer.Message(); answer.Code() {
	case codes.NotFound:
		return &failure{exitNotFound, message}
	case codes.InvalidArgument, codes.AlreadyExists, codes.FailedPrecondition, codes.OutOfRange, codes.ResourceExhausted, codes.Aborted:
		return &failure{exitRefused, message}
	case codes.PermissionDenied:
		return &failure{exitUnauthenticated, message}
	case codes.Unauthenticated:
		if c.token == "" {
			return &failure{exitUnauthenticated, "control needs a token: set SIMPOLL_TOKEN"}
		}
		return &failure{exitUnauthenticated, "control does not accept this token: check SIMPOLL_TOKEN"}
	case codes.Unavailable:
		return &failure{exitUnreachable, fmt.Sprintf("control at %s is not available. Is it running, and is SIMPOLL_CONTROL right?\nThe cause: %s", c.address, message)}
	case codes.DeadlineExceeded:
		return &failure{exitUnreachable, fmt.Sprintf("control at %s did not answer within %s. It may still act on the call.", c.address, c.timeout)}
	default:
		return &failure{exitFailed, message}
	}
}

// outage reports whether an error may pass when control is back.
func outage(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded
}

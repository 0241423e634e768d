package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

var (
	errNoToken  = status.Error(codes.Unauthenticated, "send a token as Authorization: Bearer TOKEN")
	errBadToken = status.Error(codes.Unauthenticated, "the token is not valid")
	errNotYours = status.Error(codes.PermissionDenied, "the service token is for the internal API, and the internal API for it alone")
)

func (s *Server) authorize(ctx context.Context, method string) error {
	headers := metadata.ValueFromIncomingContext(ctx, "authorization")
	if len(headers) == 0 {
		return errNoToken
	}
	scheme, token, _ := strings.Cut(headers[0], " ")
	if !strings.EqualFold(scheme, "bearer") || token == "" {
		return errNoToken
	}
	admin, service := sameSecret(token, s.options.AdminToken), sameSecret(token, s.options.ServiceToken)
	switch internal := strings.HasPrefix(method, "/simpoll.v1.InternalService/"); {
	case !admin && !service:
		return errBadToken
	case internal != service:
		return errNotYours
	}
	return nil
}

// sameSecret compares digests, so that the time taken tells nothing, not even the length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

package server

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

var (
	errNoToken  = status.Error(codes.Unauthenticated, "send a token as Authorization: Bearer TOKEN")
	errBadToken = status.Error(codes.Unauthenticated, "the token is unknown, expired or revoked")
)

// fixedCallers are those of the settings. Looking up a digest takes a time that tells nothing of a token.
func fixedCallers(options Options) map[catalog.Digest]access.Caller {
	return map[catalog.Digest]access.Caller{
		sha256.Sum256([]byte(options.AdminToken)):   {Name: catalog.AdminName, Role: pb.Role_ROLE_ADMIN},
		sha256.Sum256([]byte(options.ServiceToken)): {Name: "service", Role: access.Service},
	}
}

func bearerToken(ctx context.Context) string {
	headers := metadata.ValueFromIncomingContext(ctx, "authorization")
	if len(headers) == 0 {
		return ""
	}
	if scheme, token, _ := strings.Cut(headers[0], " "); strings.EqualFold(scheme, "bearer") {
		return token
	}
	return ""
}

func (s *Server) authenticate(ctx context.Context) (access.Caller, error) {
	secret := bearerToken(ctx)
	if secret == "" {
		return access.Caller{}, errNoToken
	}
	if caller, ok := s.fixed[sha256.Sum256([]byte(secret))]; ok {
		return caller, nil
	}
	token, err := s.options.Catalog.FindToken(ctx, secret)
	switch {
	case err != nil && !s.open.Load():
		err = errStarting
	case err == nil && token == nil:
		err = errBadToken
	}
	return access.Caller{TokenID: token.GetId(), Name: token.GetName(), Role: token.GetRole(), Scope: token.GetAccounts()}, err
}

// watchToken calls end if the token of a call is revoked or expires before ctx ends.
func (s *Server) watchToken(ctx context.Context, end func(error)) {
	digest := sha256.Sum256([]byte(bearerToken(ctx)))
	for {
		changed := s.options.Catalog.Changed.Next()
		token := s.options.Catalog.Current().Token(digest)
		if token == nil {
			end(errBadToken)
			return
		}
		var expired <-chan time.Time
		if at := token.GetExpiresAt(); at != nil {
			expired = time.After(time.Until(at.AsTime()))
		}
		select {
		case <-changed:
		case <-expired:
		case <-ctx.Done():
			return
		}
	}
}

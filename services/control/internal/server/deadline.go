package server

import (
	"context"
	"time"

	"google.golang.org/grpc/tap"

	"github.com/simpoll/simpoll/libs/daemon"
)

type arrivalKey struct{}

// awaitRequest ends a call whose request does not come whole in time. gRPC reads a unary one before any interceptor runs.
func awaitRequest(ctx context.Context, _ *tap.Info) (context.Context, error) {
	ctx, cancel := context.WithCancel(ctx)
	return context.WithValue(ctx, arrivalKey{}, time.AfterFunc(daemon.BodyPatience, cancel)), nil
}

func arrived(ctx context.Context) { ctx.Value(arrivalKey{}).(*time.Timer).Stop() }

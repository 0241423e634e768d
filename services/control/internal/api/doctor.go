package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/doctor"
)

func (a *API) Diagnose(ctx context.Context, _ *emptypb.Empty) (*pb.Diagnosis, error) {
	return doctor.Diagnose(ctx, a.Schedule, a.GetPollingStats), nil
}

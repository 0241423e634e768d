package api

import (
	"cmp"
	"context"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/history"
)

func (a *API) GetPollingHistory(ctx context.Context, request *pb.GetPollingHistoryRequest) (*pb.PollingHistory, error) {
	if _, err := a.account(ctx, request.GetAccount()); err != nil {
		return nil, err
	}
	return history.Read(ctx, a.Store.Pool, request.GetAccount(), cmp.Or(fromSeconds(float64(request.GetWindowSeconds())), time.Hour))
}

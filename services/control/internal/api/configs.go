package api

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// pushAll puts a change that may touch every account in force.
func (a *API) pushAll(ctx context.Context, err error) error {
	if err == nil {
		a.Keeper.PushRules(ctx, a.Catalog.Current().Accounts...)
	}
	return err
}

func (a *API) CreatePollingConfig(ctx context.Context, given *pb.PollingConfig) (*pb.PollingConfig, error) {
	if given.GetId() != 0 {
		return nil, fault.Invalid("id", "is set by simpoll")
	}
	config, err := a.Catalog.PutConfig(ctx, given)
	return config, a.pushAll(ctx, err)
}

func (a *API) UpdatePollingConfig(ctx context.Context, given *pb.PollingConfig) (*pb.PollingConfig, error) {
	if given.GetId() == 0 {
		return nil, fault.NotFound("polling config", 0)
	}
	config, err := a.Catalog.PutConfig(ctx, given)
	return config, a.pushAll(ctx, err)
}

func (a *API) DeletePollingConfig(ctx context.Context, ref *pb.PollingConfigRef) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, a.pushAll(ctx, a.Catalog.DeleteConfig(ctx, ref.GetId()))
}

func (a *API) GetPollingConfig(ctx context.Context, ref *pb.PollingConfigRef) (*pb.PollingConfig, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Config(ref.GetId())
}

func (a *API) ListPollingConfigs(ctx context.Context, request *pb.ListPollingConfigsRequest) (*pb.ListPollingConfigsResponse, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	configs, next, err := pageOf(request, snapshot.Configs, func(c *pb.PollingConfig) string {
		return fmt.Sprintf("%010d.%010d", c.GetPriority(), c.GetId())
	})
	return &pb.ListPollingConfigsResponse{PollingConfigs: configs, NextPageToken: next}, err
}

func (a *API) PreviewPollingConfig(ctx context.Context, given *pb.PollingConfig) (*pb.PollingConfigPreview, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	draft, err := snapshot.DraftConfig(given)
	if err != nil {
		return nil, err
	}
	if draft.GetId() == 0 {
		draft.Id = math.MaxInt32 // A new config loses every tie.
	}
	cohorts, err := fleet.Cohorts(ctx, a.Store.Pool, "")
	if err != nil {
		return nil, err
	}
	configs := append(slices.DeleteFunc(slices.Clone(snapshot.Configs), func(c *pb.PollingConfig) bool { return c.GetId() == draft.GetId() }), draft)
	preview := policy.NewPreview(draft, configs)
	for _, account := range snapshot.Accounts {
		after, err := policy.NewRules(snapshot.RulesWith(account, configs))
		if err != nil {
			return nil, err
		}
		preview.Add(account.Rules, after, cohorts[account.ID], time.Now())
	}
	return preview.Result(), nil
}

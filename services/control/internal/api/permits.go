package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

const defaultHold = 30 * time.Second

func (a *API) AcquirePermit(ctx context.Context, request *pb.AcquirePermitRequest) (*pb.Permit, error) {
	// Permits need only Redis, so a known account does not wait for PostgreSQL.
	id := request.GetAccount()
	if a.Catalog.Current().Account(id) == nil {
		if _, err := a.account(ctx, id); err != nil {
			return nil, err
		}
	}
	q, gate := a.Schedule.Queue(id), a.Schedule.Limiter(id)
	if err := schedule.AwaitLoad(ctx, func() error { return q.Refresh(ctx) }); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(cmp.Or(fromSeconds(request.GetWaitSeconds()), q.Rules().PermitWait()))
	hold := cmp.Or(fromSeconds(request.GetHoldSeconds()), defaultHold)
	if q.Rules().MaxConcurrent == 0 {
		err := gate.Wait(ctx, limiter.External, deadline)
		return &pb.Permit{Id: rand.Text(), ExpiresAt: card.Timestamp(time.Now().Add(hold))}, permitError(err)
	}

	slot, err := gate.TakeSlot(ctx, limiter.External, deadline, time.Until(deadline)+time.Second)
	if err != nil {
		return nil, permitError(err)
	}
	if err = gate.Wait(ctx, limiter.External, deadline); err == nil {
		_, err = gate.HoldSlot(ctx, slot, limiter.External, hold)
	}
	if err != nil {
		_ = gate.FreeSlot(ctx, slot) // Otherwise it expires.
	}
	return &pb.Permit{Id: slot, ExpiresAt: card.Timestamp(time.Now().Add(hold))}, permitError(err)
}

func permitError(err error) error {
	if errors.Is(err, limiter.ErrWaitedTooLong) || errors.Is(err, limiter.ErrQuotaSpent) {
		return status.Error(codes.ResourceExhausted, err.Error())
	}
	return err
}

func (a *API) ReleasePermit(ctx context.Context, request *pb.ReleasePermitRequest) (*emptypb.Empty, error) {
	if _, err := a.Catalog.Current().Find(request.GetAccount()); err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, a.Schedule.Limiter(request.GetAccount()).FreeSlot(ctx, request.GetId())
}

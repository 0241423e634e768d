package api

import (
	"cmp"
	"context"
	"strconv"

	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/events"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

type eventQuery struct {
	after  int64
	filter events.Filter
	limit  int
}

func (a *API) parseEventQuery(ctx context.Context, request *pb.ListEventsRequest) (q eventQuery, err error) {
	q = eventQuery{filter: events.Filter{Types: request.GetTypes(), Accounts: access.ScopeOf(ctx)}, limit: cmp.Or(int(request.GetPageSize()), defaultPageSize)}
	if account := request.GetAccount(); account != "" {
		q.filter.Accounts = []string{account}
	}
	if q.filter.ICCID, err = optionalICCID(request.GetIccid()); err != nil {
		return q, err
	}
	after := cmp.Or(request.GetPageToken(), request.GetAfter(), "0")
	if after == "now" {
		q.after, err = a.Store.Events.Head(ctx)
		return q, err
	}
	q.after, err = strconv.ParseInt(after, 10, 64)
	return q, err
}

func eventPage(list []*pb.Event, next int64) *pb.ListEventsResponse {
	return &pb.ListEventsResponse{Events: list, NextAfter: strconv.FormatInt(next, 10)}
}

func (a *API) ListEvents(ctx context.Context, request *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	q, err := a.parseEventQuery(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case !request.GetNewestFirst():
		list, next, err := a.Store.Events.Read(ctx, q.after, q.filter, q.limit)
		page := eventPage(list, next)
		if len(list) == q.limit {
			page.NextPageToken = page.GetNextAfter()
		}
		return page, err
	case q.filter.ICCID == "" || q.after != 0:
		return nil, fault.Invalid("newest_first", "needs an iccid, and takes no cursor")
	}
	list, err := a.Store.Events.Newest(ctx, q.filter, q.limit)
	return &pb.ListEventsResponse{Events: list}, err
}

func (a *API) WatchEvents(request *pb.ListEventsRequest, stream grpc.ServerStreamingServer[pb.ListEventsResponse]) error {
	ctx, done := a.whileServing(stream.Context())
	defer done()
	if request.GetNewestFirst() {
		return fault.Invalid("newest_first", "a stream is oldest first")
	}
	q, err := a.parseEventQuery(ctx, request)
	if err != nil {
		return err
	}
	// The first page comes at once, even if it is empty, so that the caller has a cursor to resume from.
	list, next, err := a.Store.Events.Read(ctx, q.after, q.filter, q.limit)
	for err == nil {
		if err = stream.Send(eventPage(list, next)); err == nil {
			list, next, err = a.Store.Events.Next(ctx, next, q.filter, q.limit)
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

package api

import (
	"context"
	"strconv"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/webhooks"
)

func (a *API) CreateWebhook(ctx context.Context, given *pb.Webhook) (*pb.Webhook, error) {
	return a.Webhooks.Create(ctx, given)
}

func (a *API) GetWebhook(ctx context.Context, ref *pb.WebhookRef) (*pb.Webhook, error) {
	return a.Webhooks.Get(ctx, ref.GetId())
}

func (a *API) ListWebhooks(ctx context.Context, request *pb.ListWebhooksRequest) (*pb.ListWebhooksResponse, error) {
	p, after, err := parseNumberedPage(request)
	if err != nil {
		return nil, err
	}
	list, err := webhooks.Table.Select(ctx, a.Store.Pool, "WHERE id > $1::bigint ORDER BY id LIMIT $2", after, p.limit())
	list, next := cut(p, list, func(webhook *pb.Webhook) string { return strconv.Itoa(int(webhook.GetId())) })
	return &pb.ListWebhooksResponse{Webhooks: list, NextPageToken: next}, err
}

func (a *API) UpdateWebhook(ctx context.Context, given *pb.Webhook) (*pb.Webhook, error) {
	return a.Webhooks.Update(ctx, given)
}

func (a *API) DeleteWebhook(ctx context.Context, ref *pb.WebhookRef) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, a.Webhooks.Delete(ctx, ref.GetId())
}

package api

import (
	"context"
	"strconv"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/audit"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

func (a *API) GetCaller(ctx context.Context, _ *emptypb.Empty) (*pb.Caller, error) {
	caller := access.CallerOf(ctx)
	return &pb.Caller{Name: caller.Name, Role: caller.Role, Accounts: caller.Scope, Methods: caller.Methods(), Version: daemon.Version}, nil
}

func (a *API) CreateToken(ctx context.Context, given *pb.Token) (*pb.Token, error) {
	return a.Catalog.CreateToken(ctx, given)
}

func (a *API) GetToken(ctx context.Context, ref *pb.TokenRef) (*pb.Token, error) {
	return catalog.Tokens.Get(ctx, a.Store.Pool, fault.NotFound("token", ref.GetId()), "WHERE id = $1", ref.GetId())
}

func (a *API) RevokeToken(ctx context.Context, ref *pb.TokenRef) (*pb.Token, error) {
	if err := a.Catalog.RevokeToken(ctx, ref.GetId()); err != nil {
		return nil, err
	}
	return a.GetToken(ctx, ref)
}

func (a *API) ListTokens(ctx context.Context, request *pb.ListTokensRequest) (*pb.ListTokensResponse, error) {
	p, after, err := parseNumberedPage(request)
	if err != nil {
		return nil, err
	}
	tokens, err := catalog.Tokens.Select(ctx, a.Store.Pool, "WHERE id > $1::bigint ORDER BY id LIMIT $2", after, p.limit())
	tokens, next := cut(p, tokens, func(token *pb.Token) string { return strconv.Itoa(int(token.GetId())) })
	return &pb.ListTokensResponse{Tokens: tokens, NextPageToken: next}, err
}

func (a *API) ListAuditEntries(ctx context.Context, request *pb.ListAuditEntriesRequest) (*pb.ListAuditEntriesResponse, error) {
	p, before, err := parseNumberedPage(request)
	if err != nil {
		return nil, err
	}
	target := request.GetTarget()
	where := new(db.Where).If(before != 0, "id < ?", before).
		If(request.GetActor() != "", "actor = ?", request.GetActor()).
		If(request.GetMethod() != "", "method = ?", request.GetMethod()).
		// A card's entries include those of the bulk jobs that stopped or resumed it.
		If(target != "", "target = ANY(ARRAY(SELECT job_id FROM tb_card_command WHERE iccid = ? AND job_id <> '') || ?::text)", target, target)
	entries, err := audit.Table.Select(ctx, a.Store.Pool, where.Page("id DESC", p.limit()), where.Args...)
	entries, next := cut(p, entries, func(entry *pb.AuditEntry) string { return strconv.FormatInt(entry.GetId(), 10) })
	return &pb.ListAuditEntriesResponse{Entries: entries, NextPageToken: next}, err
}

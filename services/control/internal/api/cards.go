package api

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/staleness"
)

func parseUpsert(input *pb.CardInput, allowMove bool) (*fleet.Upsert, error) {
	iccid, err := card.ParseICCID(input.GetIccid())
	u := &fleet.Upsert{
		ICCID: iccid, Account: input.GetAccount(), AllowMove: allowMove || input.GetAllowMove(),
		MSISDN: input.Msisdn, Category: input.Category, UsageLimit: input.UsageLimitBytes, PollingEnabled: input.PollingEnabled,
	}
	u.Known.SetStatus(card.Status(input.GetStatus()))
	if input.UsedBytes != nil {
		u.Known.SetUsage(input.GetUsedBytes())
	}
	if input.Realname != nil {
		u.Known.SetRealname(input.GetRealname())
	}
	for _, last := range input.GetLastChecks() {
		u.CheckedAt[card.CheckFromProto(last.GetCheck())] = card.TimeFromProto(last.GetAt())
	}
	return u, err
}

func (a *API) BatchUpsertCards(ctx context.Context, request *pb.BatchUpsertCardsRequest) (*pb.BatchUpsertCardsResponse, error) {
	var (
		scope    fleet.Scope
		upserts  = make([]*fleet.Upsert, len(request.GetCards()))
		firstAt  = make(map[string]int, len(upserts))
		accounts = map[string]bool{}
	)
	field := func(i int, name string) string { return fmt.Sprintf("cards[%d].%s", i, name) }
	for i, input := range request.GetCards() {
		u, err := parseUpsert(input, request.GetAllowMove())
		if err != nil {
			return nil, fault.Invalid(field(i, "iccid"), "%v", err)
		}
		if first, repeated := firstAt[u.ICCID]; repeated {
			if !reflect.DeepEqual(u, upserts[first]) {
				return nil, fault.Invalid(field(i, "iccid"), "%s is also cards[%d], with other fields", u.ICCID, first)
			}
			continue
		}
		upserts[i], firstAt[u.ICCID], scope.ICCIDs = u, i, append(scope.ICCIDs, u.ICCID)
		if u.Account != "" && !accounts[u.Account] {
			accounts[u.Account], scope.Accounts = true, append(scope.Accounts, u.Account)
		}
	}
	response := &pb.BatchUpsertCardsResponse{}
	return response, a.Store.Write(ctx, scope, func(tx *fleet.Tx) error {
		response.Reset()
		for i, u := range upserts {
			if u == nil {
				continue
			}
			if isOthers(ctx, tx.Card(u.ICCID)) {
				return fault.Invalid(field(i, "iccid"), "%s %s", u.ICCID, notYours)
			}
			switch created, bad := tx.Upsert(u); {
			case bad != nil:
				return fault.Invalid(field(i, bad.Field), "%s", bad.Cause)
			case created:
				response.Created++
			default:
				response.Updated++
			}
		}
		return nil
	})
}

// editCard writes one card that must exist. accounts are any others that the edit needs.
func (a *API) editCard(ctx context.Context, text string, edit func(*fleet.Tx, *fleet.Card) error, accounts ...string) error {
	iccid, err := parseICCID("iccid", text)
	if err != nil {
		return err
	}
	return a.Store.Write(ctx, fleet.Scope{ICCIDs: []string{iccid}, Accounts: accounts}, func(tx *fleet.Tx) error {
		c := tx.Card(iccid)
		if c == nil || isOthers(ctx, c) || tx.Rules(c) == nil {
			return fault.NotFound("card", iccid)
		}
		return edit(tx, c)
	})
}

func (a *API) UpdateCard(ctx context.Context, input *pb.CardInput) (updated *pb.Card, err error) {
	u, _ := parseUpsert(input, false) // editCard refuses a bad ICCID.
	var accounts []string
	if u.Account != "" {
		accounts = []string{u.Account}
	}
	err = a.editCard(ctx, input.GetIccid(), func(tx *fleet.Tx, c *fleet.Card) error {
		if _, bad := tx.Upsert(u); bad != nil {
			return fault.Invalid(bad.Field, "%s", bad.Cause)
		}
		updated = c.Proto()
		return nil
	}, accounts...)
	return updated, err
}

func (a *API) DeleteCard(ctx context.Context, ref *pb.CardRef) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, a.editCard(ctx, ref.GetIccid(), func(tx *fleet.Tx, c *fleet.Card) error {
		tx.Delete(c)
		return nil
	})
}

func (a *API) findCard(ctx context.Context, text string) (*fleet.Card, error) {
	iccid, err := parseICCID("iccid", text)
	if err != nil {
		return nil, err
	}
	where := visible(ctx).And("iccid = ?", iccid).And(notDeleting)
	cards, err := fleet.Select(ctx, a.Store.Pool, where.String(), where.Args...)
	if err != nil {
		return nil, err
	}
	if len(cards) == 0 {
		return nil, fault.NotFound("card", iccid)
	}
	return cards[0], nil
}

// notDeleting hides the cards of an account that is being deleted.
const notDeleting = "account NOT IN (SELECT id FROM tb_carrier_account WHERE deleting)"

func (a *API) GetCard(ctx context.Context, ref *pb.CardRef) (*pb.Card, error) {
	c, err := a.findCard(ctx, ref.GetIccid())
	if err != nil {
		return nil, err
	}
	a.freshen(ctx, c)
	return c.Proto(), nil
}

// freshen shows later reads that found the stored values unchanged. PostgreSQL hears of those only at the next checkpoint.
func (a *API) freshen(ctx context.Context, cards ...*fleet.Card) {
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	byAccount := map[string][]*fleet.Card{}
	for _, c := range cards {
		byAccount[c.Account] = append(byAccount[c.Account], c)
	}
	for account, cards := range byAccount {
		// Without Redis the stored times are still true, only older.
		live, _ := a.Schedule.Read(ctx, account, mapped(cards, func(c *fleet.Card) string { return c.ICCID }))
		for _, c := range cards {
			if l := live[c.ICCID]; l != nil {
				c.Freshen(l, a.Schedule.Queue(account).Rules())
			}
		}
	}
}

func (a *API) ListCards(ctx context.Context, request *pb.ListCardsRequest) (*pb.ListCardsResponse, error) {
	p, err := parsePage(request)
	if err != nil {
		return nil, err
	}
	iccids, err := parseICCIDs(request.GetIccids())
	if err != nil {
		return nil, err
	}
	if err := a.checkAccount(ctx, request.GetAccount()); err != nil {
		return nil, err
	}
	prefix := strings.ToUpper(request.GetIccidPrefix())
	where := fleet.Filter(visible(ctx).And(notDeleting), request.GetAccount(), request.GetStatus(), request.GetCategory()).
		If(p.after != "", "iccid > ?", p.after).
		If(request.GetMsisdn() != "", "msisdn = ?", request.GetMsisdn()).
		If(prefix != "", "iccid >= ? AND iccid < ?", prefix, prefix+"~").
		If(len(iccids) > 0, "iccid = ANY(?)", iccids)
	stale := staleness.Search{
		Check: card.CheckFromProto(max(request.GetStaleCheck(), pb.CheckType_CHECK_TYPE_CARD_STATUS)),
		Since: time.Now().Add(-fromSeconds(float64(request.GetStaleSeconds()))), Account: request.GetAccount(), After: p.after, Limit: p.limit(),
	}
	var cards []*fleet.Card
	if request.GetStaleSeconds() > 0 {
		cards, err = a.Staleness.Page(ctx, where, stale)
	} else {
		cards, err = fleet.Select(ctx, a.Store.Pool, where.Page("iccid", p.limit()), where.Args...)
	}
	if err != nil {
		return nil, err
	}
	cards, next := cut(p, cards, func(c *fleet.Card) string { return c.ICCID })
	a.freshen(ctx, cards...)
	response := &pb.ListCardsResponse{NextPageToken: next}
	for _, c := range cards {
		if request.GetStaleSeconds() == 0 || c.Attempts[stale.Check].ReadAt.Before(stale.Since) {
			response.Cards = append(response.Cards, c.Proto())
		}
	}
	return response, nil
}

// checkAccount refuses a filter that names no account, which would otherwise look like an empty one.
func (a *API) checkAccount(ctx context.Context, id string) error {
	if id == "" || a.Catalog.Current().Account(id) != nil {
		return nil
	}
	snapshot, err := a.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	return snapshot.CheckAccount("account", id)
}

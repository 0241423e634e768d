package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var cardFlags = help{
	"msisdn":            "the card's number",
	"category":          "a label that configs and filters can match",
	"usage_limit_bytes": "data in one billing cycle, such as 500MB; 0 is no limit",
}

var cardFilters = help{
	"account":       "only this account's",
	"status":        "only those with this status",
	"category":      "only this category's",
	"msisdn":        "only the one with this number",
	"iccid_prefix":  "only those whose ICCID starts so",
	"stale_seconds": "only those whose value was not read for this long",
	"stale_check":   "the value that --stale looks at, the status by default",
}

func (a *app) cardsCommand() *cobra.Command {
	show := func(card *pb.Card) { a.details(card) }
	newCard := &pb.CardInput{}
	add := call(a, "add ICCID", "Add a card, or change it if it is there", a.upsertCard, newCard, cardFlags, show)
	a.bind(add, newCard, help{"account": "the card's account; needed unless there is only one"})

	return group("cards", "Import, find and change cards",
		a.importCommand(),
		a.exportCardsCommand(),
		list(a, "List cards", a.cards.ListCards, &pb.ListCardsRequest{}, cardFilters,
			func(r *pb.ListCardsResponse) [][]string {
				return tabulate(r.GetCards(), "iccid", "account", "msisdn", "category", "status", "used_bytes", "usage_limit_bytes", "status_read_at")
			}),
		a.showCardCommand(),
		a.explainCommand(),
		add,
		updating(call(a, "update ICCID", "Change a card", a.cards.UpdateCard, &pb.CardInput{}, cardFlags, show)),
		call(a, "move ICCID ACCOUNT", "Move a card to another account", a.cards.UpdateCard, &pb.CardInput{AllowMove: true}, nil,
			func(card *pb.Card) { a.say("Moved %s to %s.", card.GetIccid(), card.GetAccount()) }),
		call(a, "enable ICCID", "Poll a card again", a.cards.UpdateCard, &pb.CardInput{PollingEnabled: new(true)}, nil,
			func(card *pb.Card) { a.say("Polling is on for %s.", card.GetIccid()) }),
		call(a, "disable ICCID", "Keep a card, but do not poll it", a.cards.UpdateCard, &pb.CardInput{PollingEnabled: new(false)}, nil,
			func(card *pb.Card) { a.say("Polling is off for %s.", card.GetIccid()) }),
		call(a, "delete ICCID", "Forget a card; the carrier is not told", a.cards.DeleteCard, &pb.CardRef{}, nil, a.deleted),
	)
}

func (a *app) upsertCard(ctx context.Context, card *pb.CardInput, _ ...grpc.CallOption) (_ *pb.Card, err error) {
	if card.GetAccount() == "" {
		if card.Account, err = a.onlyAccount(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := a.cards.BatchUpsertCards(ctx, &pb.BatchUpsertCardsRequest{Cards: []*pb.CardInput{card}}); err != nil {
		return nil, err
	}
	return a.cards.GetCard(ctx, &pb.CardRef{Iccid: card.GetIccid()})
}

// Package fleet keeps the cards in PostgreSQL, with their commands and alerts.
// Every change goes through Write, which in the same transaction numbers it for
// the feed, derives its events and keeps the counts.
package fleet

import (
	"context"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// Card is a card as PostgreSQL keeps it.
type Card struct {
	// Of Command, only the ID is a column. Open has the rest.
	card.Card
	Account    string
	CreatedAt  time.Time
	CycleStart time.Time
	Open       *pb.Command
	// Alerting holds the checks that have an alert.
	Alerting card.Checks

	// UsageLevel is the highest announced for this cycle and limit.
	UsageLevel policy.UsageLevel
	AutoStop   AutoStop
	// AutoResumeAt is set while the card is stopped by automatic stop alone.
	AutoResumeAt time.Time
}

// The tables of a card's satellites.
var (
	Commands = db.NewTable[*pb.Command]("tb_card_command", "id")
	Alerts   = db.NewTable[*pb.Alert]("tb_polling_failure_alert", "id")
)

// Select gives the cards that a clause, from WHERE on, picks, with their open commands.
func Select(ctx context.Context, q db.Querier, clause string, args ...any) ([]*Card, error) {
	var cards []*Card
	if err := Each(ctx, q, func(c *Card) error {
		cards = append(cards, new(*c))
		return nil
	}, clause, args...); err != nil {
		return nil, err
	}
	commanded := map[string]*Card{}
	var ids []string
	for _, c := range cards {
		if id := c.Command.ID; id != "" {
			commanded[id], ids = c, append(ids, id)
		}
	}
	if ids == nil {
		return cards, nil
	}
	// One that has ended since the card was read has raised the card's revision too.
	commands, err := Commands.Select(ctx, q, "WHERE id = ANY($1) AND finished_at IS NULL", ids)
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		commanded[command.GetId()].Open = command
	}
	return cards, nil
}

// SelectThese gives those of some cards that exist.
func SelectThese(ctx context.Context, q db.Querier, iccids []string) ([]*Card, error) {
	if len(iccids) == 0 {
		return nil, nil
	}
	return Select(ctx, q, "WHERE iccid = ANY($1)", iccids)
}

// Filter adds the terms of a card filter.
func Filter(where *db.Where, account string, status pb.CardStatus, category string) *db.Where {
	return where.If(account != "", "account = ?", account).
		If(status != pb.CardStatus_CARD_STATUS_UNSPECIFIED, "status = ?", card.Status(status).String()).
		If(category != "", "category = ?", category)
}

// Proto is the card as the API shows it.
func (c *Card) Proto() *pb.Card {
	values := c.Values.Proto(card.AllChecks, c.CycleStart)
	readAt := func(check card.Check) time.Time { return c.Attempts[check].ReadAt }
	out := &pb.Card{
		Iccid: c.ICCID, Account: c.Account, Msisdn: c.MSISDN, Category: c.Category, PollingEnabled: !c.Disabled,
		Status: values.Status, StatusReadAt: card.Timestamp(readAt(card.CheckStatus)),
		UsedBytes: values.UsedBytes, UsageReadAt: card.Timestamp(readAt(card.CheckUsage)),
		UsageAsOf: card.Timestamp(c.Values.UsageAsOf), CycleStart: values.CycleStart,
		Realname: values.Realname, RealnameReadAt: card.Timestamp(readAt(card.CheckRealname)),
		Package: values.Package, PackageReadAt: card.Timestamp(readAt(card.CheckPackage)),
		OpenCommandId: c.Command.ID, AutoStopped: !c.AutoResumeAt.IsZero(), CreatedAt: card.Timestamp(c.CreatedAt),
	}
	if c.UsageLimit > 0 {
		out.UsageLimitBytes = new(c.UsageLimit)
	}
	return out
}

// Freshen takes from the card in Redis the times of later reads that found the same values.
func (c *Card) Freshen(live *card.Card, rules *policy.Rules) {
	for check := range c.Values.Has.All() {
		sameCycle := check != card.CheckUsage || rules.CycleStart(live.ValueTime(check)).Equal(c.CycleStart)
		if at := live.Attempts[check].ReadAt; sameCycle && c.Values.Same(&live.Values, check) && at.After(c.Attempts[check].ReadAt) {
			c.Attempts[check].ReadAt = at
			if check == card.CheckUsage {
				c.Values.UsageAsOf = live.Values.UsageAsOf
			}
		}
	}
}

package onelink

import (
	"cmp"
	"context"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// statuses holds the CT platform's codes, of one digit, and PB's, of two.
var statuses = map[wire.Text]card.Status{
	"1": card.StatusTestReady, "6": card.StatusTestReady, "07": card.StatusTestReady,
	"7": card.StatusInventory,
	"2": card.StatusActive, "00": card.StatusActive,
	"4": card.StatusSuspended, "01": card.StatusSuspended, "02": card.StatusSuspended, "06": card.StatusSuspended,
	"8": card.StatusTerminated, "9": card.StatusTerminated, "03": card.StatusTerminated, "04": card.StatusTerminated,
}

var verified = map[wire.Text]bool{"0": false, "1": true}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	return wire.EachCard(ctx, check, cards, func(ctx context.Context, _ carrier.Card, r *wire.Reading) error {
		switch check {
		case card.CheckStatus:
			return c.readStatus(ctx, r)
		case card.CheckUsage:
			return c.readUsage(ctx, r)
		case card.CheckRealname:
			res, err := c.call(ctx, "/query/sim-real-name-status", params{"iccid": r.ICCID})
			r.Realname("realNameStatus", res.RealNameStatus, verified)
			return err
		case card.CheckPackage:
			return c.readPackage(ctx, r)
		default:
			return wire.Unsupported(check)
		}
	})
}

func (c *client) readStatus(ctx context.Context, r *wire.Reading) error {
	res, err := c.call(ctx, "/query/sim-status", params{"iccid": r.ICCID})
	if err != nil {
		return err
	}
	c.platforms.learn(r.ICCID, res.CardStatus)
	r.Status("cardStatus", res.CardStatus, statuses)
	return nil
}

// readUsage dates the figure at last midnight unless the card is known to be on
// the CT platform, where it is live. Only a status tells the platform.
func (c *client) readUsage(ctx context.Context, r *wire.Reading) error {
	if c.platforms.of(r.ICCID) == unknownPlatform {
		if err := c.readStatus(ctx, r); err != nil && carrier.KindOf(err) != carrier.Rejected {
			return err
		}
	}
	year, month, day := time.Now().In(wire.China).Date()
	res, err := c.call(ctx, "/query/sim-data-usage", params{"iccid": r.ICCID})
	if err != nil {
		return err
	}
	r.Usage("dataAmount", res.DataAmount, wire.KB)
	if c.platforms.of(r.ICCID) != ctPlatform {
		r.Values.UsageAsOf = time.Date(year, month, day, 0, 0, 0, 0, wire.China)
	}
	return nil
}

type margin struct {
	Name      wire.Text `json:"offeringName"`
	Total     wire.Text `json:"totalAmount"`
	Remaining wire.Text `json:"remainAmount"`
}

// readPackage adds up the card's packages. A card that has none gets the empty one.
func (c *client) readPackage(ctx context.Context, r *wire.Reading) error {
	res, err := c.call(ctx, "/query/sim-data-margin", params{"iccid": r.ICCID})
	if err != nil {
		return err
	}
	if res.Margins == nil {
		return wire.Unusable("accmMarginList: missing")
	}
	var plan card.Package
	var names []string
	for _, m := range res.Margins {
		total, totalErr := wire.KB.Bytes(m.Total)
		remaining, remainingErr := wire.KB.Bytes(m.Remaining)
		if err := cmp.Or(totalErr, remainingErr); err != nil {
			return wire.Unusable("accmMarginList: %v", err)
		}
		plan.Total = card.KnownBytes(plan.Total.N + total)
		plan.Remaining = card.KnownBytes(plan.Remaining.N + remaining)
		names = append(names, string(m.Name))
	}
	plan.Name = wire.PackageNames(names)
	r.Values.SetPackage(plan)
	return nil
}

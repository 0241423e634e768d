package once

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// The OpenAPI file lacks Activated, which a recorded reply has.
var statuses = map[wire.Text]card.Status{
	"Enabled": card.StatusActive, "Activated": card.StatusActive,
	"Disabled": card.StatusSuspended,
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	return wire.EachCard(ctx, check, cards, func(ctx context.Context, _ carrier.Card, r *wire.Reading) error {
		switch check {
		case card.CheckStatus:
			return c.readStatus(ctx, r)
		case card.CheckUsage:
			return c.readUsage(ctx, r)
		case card.CheckPackage:
			return c.readQuota(ctx, r)
		default:
			return wire.Unsupported(check)
		}
	})
}

func (c *client) readStatus(ctx context.Context, r *wire.Reading) error {
	var sim struct {
		MSISDN wire.Text `json:"msisdn"`
		Status wire.Text `json:"status"`
	}
	if err := c.get(ctx, r.ICCID, "", nil, &sim); err != nil {
		return err
	}
	r.Number(sim.MSISDN)
	r.Status("status", sim.Status, statuses)
	return nil
}

type dayOfUsage struct {
	Date wire.Text `json:"date"`
	Data struct {
		Volume wire.Text `json:"volume"`
	} `json:"data"`
}

func (c *client) readUsage(ctx context.Context, r *wire.Reading) error {
	now := time.Now().UTC()
	start := c.cycleStart(now).UTC()
	var usage struct {
		Stats []dayOfUsage `json:"stats"`
	}
	query := url.Values{"start_dt": {start.Format(time.DateOnly)}, "end_dt": {now.Format(time.DateOnly)}}
	if err := c.get(ctx, r.ICCID, "/usage", query, &usage); err != nil {
		return err
	}
	days := usage.Stats
	if days == nil {
		return wire.Unusable("stats: missing")
	}
	// Recorded replies end with a total, which the OpenAPI file does not mention.
	if i := slices.IndexFunc(days, func(d dayOfUsage) bool { return d.Date == "TOTAL" }); i >= 0 {
		days = days[i : i+1]
	}
	var used int64
	for _, day := range days {
		n, err := wire.MB.Bytes(day.Data.Volume)
		if err != nil {
			return wire.Unusable("volume: %v", err)
		}
		used += n
	}
	r.Values.SetUsage(used)
	return nil
}

func (c *client) readQuota(ctx context.Context, r *wire.Reading) error {
	var quota struct {
		Remaining wire.Text `json:"volume"`
		Total     wire.Text `json:"total_volume"`
		Expiry    wire.Text `json:"expiry_date"`
	}
	if err := c.get(ctx, r.ICCID, "/quota/data", nil, &quota); err != nil {
		return err
	}
	total, totalErr := wire.MB.Bytes(quota.Total)
	remaining, remainingErr := wire.MB.Bytes(quota.Remaining)
	if err := cmp.Or(totalErr, remainingErr); err != nil {
		return wire.Unusable("quota: %v", err)
	}
	r.Values.SetPackage(card.Package{
		Total: card.KnownBytes(total), Remaining: card.KnownBytes(remaining), ExpiresAt: expiry(quota.Expiry),
	})
	return nil
}

// expiry reads the OpenAPI file's form and the recorded one. Any other is unknown.
func expiry(text wire.Text) time.Time {
	for _, layout := range []string{time.RFC3339, time.DateTime} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return t
		}
	}
	return time.Time{}
}

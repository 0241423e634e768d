package soracom

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

var statuses = map[wire.Text]card.Status{
	"ready": card.StatusTestReady, "standby": card.StatusTestReady,
	"active":   card.StatusActive,
	"inactive": card.StatusSuspended, "suspended": card.StatusSuspended,
	"terminated": card.StatusTerminated,
}

type sim struct {
	ID       string             `json:"simId"`
	Status   wire.Text          `json:"status"`
	Profiles map[string]profile `json:"profiles"`
}

type profile struct {
	ICCID       string `json:"iccid"`
	PrimaryIMSI string `json:"primaryImsi"`
	Subscribers map[string]struct {
		IMSI         string    `json:"imsi"`
		MSISDN       wire.Text `json:"msisdn"`
		Subscription wire.Text `json:"subscription"`
	} `json:"subscribers"`
}

// profile finds a card by its exact ICCID, as a search also matches in part.
func (s sim) profile(iccid string) (profile, bool) {
	for _, p := range s.Profiles {
		if p.ICCID == iccid {
			return p, true
		}
	}
	return profile{}, s.ID == iccid
}

func (s sim) readInto(r *wire.Reading) {
	r.Status("status", s.Status, statuses)
	p, _ := s.profile(r.ICCID)
	var subscription wire.Text
	for _, subscriber := range p.Subscribers {
		if subscriber.IMSI == p.PrimaryIMSI {
			subscription = subscriber.Subscription
			r.Number(subscriber.MSISDN)
		}
	}
	r.PackageName("subscription", subscription)
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	switch {
	case check == card.CheckRealname:
		return nil, wire.Unsupported(check)
	case check == card.CheckUsage:
		return wire.EachCard(ctx, check, cards, c.readUsage)
	case len(cards) == 1:
		return wire.EachCard(ctx, check, cards, c.readSIM)
	}
	sims, err := c.search(ctx, wire.ICCIDs(cards)...)
	if err != nil {
		return nil, err
	}
	var results []carrier.Result
	for _, asked := range cards {
		if found, ok := holder(sims, asked.ICCID); ok {
			r := wire.NewReading(asked.ICCID, check)
			found.readInto(r)
			results = append(results, r.Done())
		}
	}
	return results, nil
}

func (c *client) readSIM(ctx context.Context, _ carrier.Card, r *wire.Reading) error {
	found, err := c.get(ctx, r.ICCID)
	if err == nil {
		found.readInto(r)
	}
	return err
}

// get asks for one SIM by its ID first, as Soracom advises.
func (c *client) get(ctx context.Context, iccid string) (sim, error) {
	var found sim
	if err := c.call(ctx, wire.Request{Method: http.MethodGet, Path: "/sims/" + url.PathEscape(iccid)}, &found); !notFound(err) {
		return found, err
	}
	return c.searchOne(ctx, iccid)
}

func (c *client) searchOne(ctx context.Context, iccid string) (sim, error) {
	sims, err := c.search(ctx, iccid)
	if err != nil {
		return sim{}, err
	}
	found, ok := holder(sims, iccid)
	if !ok {
		return sim{}, &carrier.Error{Kind: carrier.Final, Code: "not_found", Message: "no SIM has this ICCID"}
	}
	return found, nil
}

func (c *client) search(ctx context.Context, iccids ...string) ([]sim, error) {
	var sims []sim
	query := url.Values{"iccid": iccids, "search_type": {"or"}, "limit": {strconv.Itoa(searchLimit)}}
	err := c.call(ctx, wire.Request{Method: http.MethodGet, Path: "/query/sims", Query: query}, &sims)
	return sims, err
}

func holder(sims []sim, iccid string) (sim, bool) {
	for _, s := range sims {
		if _, ok := s.profile(iccid); ok {
			return s, true
		}
	}
	return sim{}, false
}

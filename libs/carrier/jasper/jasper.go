// Package jasper is the connector for Cisco IoT Control Center, which many
// operators resell under their own names.
package jasper

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

var statuses = map[wire.Text]card.Status{
	"TEST_READY": card.StatusTestReady, "ACTIVATION_READY": card.StatusTestReady,
	"INVENTORY":   card.StatusInventory,
	"ACTIVATED":   card.StatusActive,
	"DEACTIVATED": card.StatusSuspended,
	"RETIRED":     card.StatusTerminated, "PURGED": card.StatusTerminated, "REPLACED": card.StatusTerminated,
}

var errorKinds = map[wire.Text]carrier.Kind{
	"40000029": carrier.Throttled,
	"10000001": carrier.CredentialsRefused,
	"10000030": carrier.Final, // the user's role may not make this call
	"20000001": carrier.Final, // unknown card
}

// Connector speaks to Control Center.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	return carrier.Spec{
		Name:  "jasper",
		Title: "Cisco IoT Control Center",
		Credentials: []carrier.CredentialField{
			{Name: "username", Description: "The API user's name"},
			{Name: "api_key", Description: "That user's API key"},
		},
		Reads:    carrier.OneCall(1, card.CheckStatus, card.CheckUsage, card.CheckPackage),
		Commands: true,
		Defaults: carrier.Defaults{QPS: 5, BatchSize: 1, MaxConcurrentCalls: 1},
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	header := api.BasicAuth(account.Credentials["username"], account.Credentials["api_key"])
	header.Set("Accept", "application/json")
	return api.Guard(&client{api: api, header: header}), nil
}

type client struct {
	api    *wire.API
	header http.Header
}

// device holds the fields of every reply.
type device struct {
	MSISDN       wire.Text `json:"msisdn"`
	Status       wire.Text `json:"status"`
	RatePlan     wire.Text `json:"ratePlan"`
	DataUsage    wire.Text `json:"ctdDataUsage"`
	ErrorCode    wire.Text `json:"errorCode"`
	ErrorMessage wire.Text `json:"errorMessage"`
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	if check == card.CheckRealname {
		return nil, wire.Unsupported(check)
	}
	return wire.EachCard(ctx, check, cards, func(ctx context.Context, _ carrier.Card, r *wire.Reading) error {
		d, err := c.call(ctx, http.MethodGet, url.PathEscape(r.ICCID)+"/ctdUsages", nil)
		if err != nil {
			return err
		}
		r.Number(d.MSISDN)
		r.Status("status", d.Status, statuses)
		r.Usage("ctdDataUsage", d.DataUsage, wire.Byte)
		r.PackageName("ratePlan", d.RatePlan)
		return nil
	})
}

func (c *client) Send(ctx context.Context, command carrier.Command) error {
	status := map[card.Action]string{card.Stop: "DEACTIVATED", card.Resume: "ACTIVATED"}[command.Action]
	_, err := c.call(ctx, http.MethodPut, url.PathEscape(command.Card.ICCID), map[string]string{"status": status})
	return err
}

func (c *client) call(ctx context.Context, method, path string, body any) (device, error) {
	var d device
	reply, err := c.api.Do(ctx, wire.Request{Method: method, Path: "/devices/" + path, Header: c.header, JSON: body})
	if err != nil {
		return d, err
	}
	if json.Unmarshal(reply.Body, &d) != nil || (d.ErrorCode == "" && !reply.OK()) {
		return d, reply.Decode(&d)
	}
	if d.ErrorCode == "" {
		return d, nil
	}
	// The status of a throttled call is not documented, so a known code goes first.
	refusal := reply.Refusal()
	refusal.Code, refusal.Message = string(d.ErrorCode), string(d.ErrorMessage)
	if kind, ok := errorKinds[d.ErrorCode]; ok {
		refusal.Kind = kind
	} else if refusal.Kind == carrier.Unavailable && reply.Status < http.StatusInternalServerError {
		refusal.Kind = carrier.Rejected
	}
	return d, refusal
}

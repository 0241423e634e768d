// Package once is the connector for the 1NCE Management API.
package once

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// Connector speaks to 1NCE.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	one := carrier.Read{BatchSize: 1}
	return carrier.Spec{
		Name:  "1nce",
		Title: "1NCE Management API",
		Credentials: []carrier.CredentialField{
			{Name: "client_id", Description: "The API user's name or client ID"},
			{Name: "client_secret", Description: "That user's password or client secret"},
		},
		Reads:    map[card.Check]carrier.Read{card.CheckStatus: one, card.CheckUsage: one, card.CheckPackage: one},
		Commands: true,
		Defaults: carrier.Defaults{
			BaseURL:       "https://api.1nce.com/management-api",
			QPS:           10,
			BatchSize:     1,
			TimeZone:      "UTC",
			CycleStartDay: 1,
		},
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	// A zone may agree with UTC in one season only.
	for month := range 12 {
		if start := account.CycleStart(time.Now().AddDate(0, month, 0)); !start.Equal(start.Truncate(24 * time.Hour)) {
			return nil, errors.New("time_zone: must be UTC, because 1NCE counts usage in whole UTC days")
		}
	}
	basic := api.BasicAuth(account.Credentials["client_id"], account.Credentials["client_secret"])
	return api.Guard(&client{api: api, basic: basic, cycleStart: account.CycleStart}), nil
}

type client struct {
	api        *wire.API
	basic      http.Header
	cycleStart func(time.Time) time.Time
}

// Send reads the SIM first, because an update that omits its label or its IMEI
// lock may reset them.
func (c *client) Send(ctx context.Context, command carrier.Command) error {
	var update struct {
		ICCID    string  `json:"iccid"`
		Status   string  `json:"status"`
		Label    *string `json:"label,omitempty"`
		IMEILock *bool   `json:"imei_lock,omitempty"`
	}
	iccid := command.Card.ICCID
	if err := c.get(ctx, iccid, "", nil, &update); err != nil {
		return err
	}
	update.ICCID = iccid
	update.Status = map[card.Action]string{card.Stop: "Disabled", card.Resume: "Enabled"}[command.Action]
	_, err := c.call(ctx, wire.Request{Method: http.MethodPut, Path: simPath(iccid), JSON: update})
	return err
}

func simPath(iccid string) string { return "/v1/sims/" + url.PathEscape(iccid) }

func (c *client) get(ctx context.Context, iccid, part string, query url.Values, into any) error {
	reply, err := c.call(ctx, wire.Request{Method: http.MethodGet, Path: simPath(iccid) + part, Query: query})
	if err != nil {
		return err
	}
	if len(reply.Body) == 0 {
		return wire.Unusable("the reply is empty, as it is for an unknown ICCID")
	}
	return reply.Decode(into)
}

func (c *client) call(ctx context.Context, request wire.Request) (reply wire.Reply, err error) {
	err = c.api.WithToken(ctx, c.login, func(token string) error {
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Accept": {"application/json"}}
		if reply, err = c.api.Do(ctx, request); err != nil || reply.OK() {
			return err
		}
		refusal := reply.RefusalOfCard()
		if reply.Status == http.StatusUnprocessableEntity {
			refusal.Kind, refusal.Message = carrier.Final, "the SIM has expired"
		}
		return refusal
	})
	return reply, err
}

func (c *client) login(ctx context.Context) (carrier.Token, error) {
	body := map[string]string{"grant_type": "client_credentials"}
	reply, err := c.api.Do(ctx, wire.Request{Method: http.MethodPost, Path: "/oauth/token", Header: c.basic, JSON: body})
	if err != nil {
		return carrier.Token{}, err
	}
	if reply.Status == http.StatusBadRequest {
		refusal := reply.Refusal()
		refusal.Kind = carrier.LoginRefused
		return carrier.Token{}, refusal
	}
	var grant struct {
		Token     string    `json:"access_token"`
		ExpiresIn wire.Text `json:"expires_in"`
	}
	err = reply.Decode(&grant)
	return carrier.Token{Value: grant.Token, Lifetime: wire.Lifetime(grant.ExpiresIn)}, err
}

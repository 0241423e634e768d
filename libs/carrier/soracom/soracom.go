// Package soracom is the connector for the Soracom API.
package soracom

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

const (
	searchLimit   = 100
	tokenLifetime = 24 * time.Hour
)

// Connector speaks to Soracom.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	reads := carrier.OneCall(searchLimit, card.CheckStatus, card.CheckPackage)
	reads[card.CheckUsage] = carrier.Read{BatchSize: 1}
	return carrier.Spec{
		Name:  "soracom",
		Title: "Soracom",
		Credentials: []carrier.CredentialField{
			{Name: "auth_key_id", Description: "The AuthKey's ID, which starts with keyId-"},
			{Name: "auth_key", Description: "The AuthKey's secret"},
		},
		Reads:    reads,
		Commands: true,
		Defaults: carrier.Defaults{
			BaseURL:       "https://g.api.soracom.io/v1",
			BatchSize:     searchLimit,
			TimeZone:      "UTC",
			CycleStartDay: 1,
		},
		Freshness: 5 * time.Minute,
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	return api.Guard(&client{api: api, account: account}), nil
}

type client struct {
	api     *wire.API
	account carrier.Account
}

// Send deactivates and never suspends: leaving suspended costs a fee, and
// usually a restart of the device.
func (c *client) Send(ctx context.Context, command carrier.Command) error {
	verb := map[card.Action]string{card.Stop: "/deactivate", card.Resume: "/activate"}[command.Action]
	send := func(simID string) error {
		return c.call(ctx, wire.Request{Method: http.MethodPost, Path: "/sims/" + url.PathEscape(simID) + verb}, new(sim))
	}
	iccid := command.Card.ICCID
	if err := send(iccid); !notFound(err) {
		return err
	}
	found, err := c.searchOne(ctx, iccid)
	if err != nil {
		return err
	}
	return send(found.ID)
}

// notFound tells that no SIM has the ID. An ICCID is its SIM's ID except on an
// eUICC, which only a search finds.
func notFound(err error) bool { return err != nil && carrier.KindOf(err) == carrier.Final }

func (c *client) call(ctx context.Context, request wire.Request, into any) error {
	return c.api.WithToken(ctx, c.login, func(both string) error {
		key, token, _ := strings.Cut(both, " ")
		request.Header = http.Header{"X-Soracom-Api-Key": {key}, "X-Soracom-Token": {token}}
		return c.do(ctx, request, into)
	})
}

func (c *client) do(ctx context.Context, request wire.Request, into any) error {
	reply, err := c.api.Do(ctx, request)
	if err != nil {
		return err
	}
	if reply.OK() {
		return reply.Decode(into)
	}
	refusal := reply.RefusalOfCard()
	if refusal.Kind == carrier.Throttled {
		refusal.RetryAfter = max(refusal.RetryAfter, reply.Wait("X-Soracom-Ratelimit-Seconds-Before-Refresh"))
	}
	return refusal
}

func (c *client) login(ctx context.Context) (carrier.Token, error) {
	var grant struct {
		APIKey string `json:"apiKey"`
		Token  string `json:"token"`
	}
	err := c.do(ctx, wire.Request{Method: http.MethodPost, Path: "/auth", JSON: map[string]any{
		"authKeyId":           c.account.Credentials["auth_key_id"],
		"authKey":             c.account.Credentials["auth_key"],
		"tokenTimeoutSeconds": int(tokenLifetime.Seconds()),
	}}, &grant)
	if err == nil && (grant.APIKey == "" || grant.Token == "") {
		err = errors.New("the login gave no apiKey or no token")
	}
	return carrier.Token{Value: grant.APIKey + " " + grant.Token, Lifetime: tokenLifetime}, err
}

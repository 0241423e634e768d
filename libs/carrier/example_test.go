package carrier_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// acme is a carrier whose one call gives a card's status and usage.
type acme struct{}

func (acme) Spec() carrier.Spec {
	return carrier.Spec{
		Name:        "acme",
		Title:       "Acme Mobile",
		Credentials: []carrier.CredentialField{{Name: "api_key"}},
		Reads:       carrier.OneCall(1, card.CheckStatus, card.CheckUsage),
	}
}

func (a acme) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(a.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	return api.Guard(acmeClient{api: api, header: http.Header{"X-Key": {account.Credentials["api_key"]}}}), nil
}

type acmeClient struct {
	api    *wire.API
	header http.Header
}

var acmeStatuses = map[wire.Text]card.Status{"on": card.StatusActive, "off": card.StatusSuspended}

func (c acmeClient) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	return wire.EachCard(ctx, check, cards, func(ctx context.Context, asked carrier.Card, r *wire.Reading) error {
		var sim struct{ State, MB wire.Text }
		request := wire.Request{Method: http.MethodGet, Path: "/sims/" + url.PathEscape(asked.ICCID), Header: c.header}
		if err := c.api.Call(ctx, request, &sim); err != nil {
			return err
		}
		r.Status("state", sim.State, acmeStatuses)
		r.Usage("mb", sim.MB, wire.MB)
		return nil
	})
}

// Send is never called, as the spec offers no commands.
func (acmeClient) Send(context.Context, carrier.Command) error {
	return &carrier.Error{Kind: carrier.Final, Message: "Acme cannot stop or resume cards"}
}

// A connector for a new carrier.
func ExampleConnector() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"state": "on", "mb": "1.5"}`)
	}))
	defer server.Close()

	account := carrier.Account{BaseURL: server.URL, Credentials: map[string]string{"api_key": "demo-key"}}
	client, err := acme{}.Open(account, carrier.Env{HTTP: server.Client()})
	if err != nil {
		panic(err)
	}
	results, err := client.Read(context.Background(), card.CheckUsage, []carrier.Card{{ICCID: "89860400000000000001"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(results[0].Values.Status, results[0].Values.UsedBytes)
	// Output: active 1572864
}

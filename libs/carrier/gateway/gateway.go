// Package gateway is the http connector: simpoll's own small protocol, for
// users who have a gateway in front of their carriers.
package gateway

import (
	"context"
	"net/http"
	"slices"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

// finalCodes are the refusals of a command that sending it again cannot cure.
var finalCodes = []string{"not_found", "terminated", "not_allowed", "unsupported"}

// Connector speaks to a gateway.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	read := carrier.Read{BatchSize: 1000}
	return carrier.Spec{
		Name:        "http",
		Title:       "HTTP gateway",
		Credentials: []carrier.CredentialField{{Name: "api_key", Description: "Sent as a bearer token"}},
		Reads: map[card.Check]carrier.Read{
			card.CheckStatus: read, card.CheckUsage: read, card.CheckRealname: read, card.CheckPackage: read,
		},
		Commands: true,
		Defaults: carrier.Defaults{BatchSize: 1},
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Authorization": {"Bearer " + account.Credentials["api_key"]}, "Content-Type": {"application/json"}}
	return api.Guard(&client{api: api, header: header}), nil
}

type client struct {
	api    *wire.API
	header http.Header
}

type query struct {
	Check  string   `json:"check"`
	ICCIDs []string `json:"iccids"`
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	var reply struct {
		Results []row    `json:"results"`
		Error   *problem `json:"error"`
	}
	if err := c.post(ctx, "/v1/query", query{Check: check.String(), ICCIDs: wire.ICCIDs(cards)}, &reply); err != nil {
		return nil, err
	}
	if reply.Results == nil {
		if reply.Error != nil {
			return nil, reply.Error.as(carrier.Unavailable)
		}
		return nil, &carrier.Error{Message: "the reply has no results"}
	}
	batch := wire.NewBatch(cards)
	for i := range reply.Results {
		batch.Add(reply.Results[i].result(check))
	}
	return batch.Results(), nil
}

func (c *client) Send(ctx context.Context, command carrier.Command) error {
	var reply struct {
		Error *problem `json:"error"`
	}
	body := map[string]string{"command_id": command.ID, "iccid": command.Card.ICCID, "action": command.Action.String()}
	if err := c.post(ctx, "/v1/command", body, &reply); err != nil || reply.Error == nil {
		return err
	}
	if slices.Contains(finalCodes, string(reply.Error.Code)) {
		return reply.Error.as(carrier.Final)
	}
	return reply.Error.as(carrier.Rejected)
}

func (c *client) post(ctx context.Context, path string, body, into any) error {
	return c.api.Call(ctx, wire.Request{Method: http.MethodPost, Path: path, Header: c.header, JSON: body}, into)
}

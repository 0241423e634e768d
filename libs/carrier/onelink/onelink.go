// Package onelink is the connector for China Mobile's OneLink v5 API.
package onelink

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

var errorKinds = map[wire.Text]carrier.Kind{
	"12021": carrier.CredentialsRefused, // token missing or expired
	"12022": carrier.CredentialsRefused, // wrong password
	"12004": carrier.CredentialsRefused, // appid or token rejected
	"11011": carrier.Final,              // unknown card
}

// Connector speaks to OneLink.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	// The batch calls for usage stop at yesterday, so they are not used.
	one := carrier.Read{BatchSize: 1}
	return carrier.Spec{
		Name:  "onelink",
		Title: "China Mobile OneLink v5",
		Credentials: []carrier.CredentialField{
			{Name: "appid", Description: "The application's ID"},
			{Name: "password", Description: "The application's password"},
		},
		Reads: map[card.Check]carrier.Read{
			card.CheckStatus: one, card.CheckUsage: one, card.CheckRealname: one, card.CheckPackage: one,
		},
		Commands: true,
		Defaults: carrier.Defaults{
			BaseURL:       "https://api.iot.10086.cn/v5/ec",
			BatchSize:     1,
			TimeZone:      "Asia/Shanghai",
			CycleStartDay: 1,
			MinCommandGap: 3 * time.Minute,
		},
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	return api.Guard(&client{api: api, appID: account.Credentials["appid"], password: account.Credentials["password"]}), nil
}

type client struct {
	api             *wire.API
	appID, password string
	platforms       platforms
}

type params = map[string]string

// result holds the fields of every call's result.
type result struct {
	Token          wire.Text `json:"token"`
	TTL            wire.Text `json:"ttl"`
	CardStatus     wire.Text `json:"cardStatus"`
	DataAmount     wire.Text `json:"dataAmount"`
	RealNameStatus wire.Text `json:"realNameStatus"`
	Margins        []margin  `json:"accmMarginList"`
}

func (c *client) Send(ctx context.Context, command carrier.Command) error {
	operType := map[card.Action]string{card.Stop: "0", card.Resume: "1"}[command.Action]
	_, err := c.call(ctx, "/change/sim-status", params{"iccid": command.Card.ICCID, "operType": operType})
	return err
}

func (c *client) call(ctx context.Context, path string, p params) (res result, err error) {
	err = c.api.WithToken(ctx, c.login, func(token string) error {
		p["token"] = token
		res, err = c.post(ctx, path, p)
		return err
	})
	return res, err
}

// login asks for the current token: a new one would cut off the user's other systems.
func (c *client) login(ctx context.Context) (carrier.Token, error) {
	res, err := c.post(ctx, "/get/token", params{"appid": c.appID, "password": c.password, "refresh": "0"})
	return carrier.Token{Value: string(res.Token), Lifetime: wire.Lifetime(res.TTL)}, err
}

// post is used though GET works too, as it keeps secrets out of the URL.
func (c *client) post(ctx context.Context, path string, p params) (result, error) {
	p["transid"] = transID(c.appID, time.Now(), rand.IntN(1e8))
	var reply struct {
		Status  wire.Text `json:"status"`
		Message wire.Text `json:"message"`
		Result  []result  `json:"result"`
	}
	if err := c.api.Call(ctx, wire.Request{Method: http.MethodPost, Path: path, JSON: p}, &reply); err != nil {
		return result{}, err
	}
	if reply.Status != "0" {
		return result{}, wire.Refusal(reply.Status, reply.Message, errorKinds)
	}
	if len(reply.Result) == 0 {
		return result{}, nil
	}
	return reply.Result[0], nil
}

func transID(appID string, now time.Time, sequence int) string {
	return fmt.Sprintf("%s%s%08d", appID, now.In(wire.China).Format("20060102150405"), sequence)
}

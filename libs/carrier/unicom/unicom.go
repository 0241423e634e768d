// Package unicom is the connector for China Unicom's Yanfei CMP API.
package unicom

import (
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/emmansun/gmsm/sm3"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

var statuses = map[wire.Text]card.Status{
	"0": card.StatusTestReady, "1": card.StatusTestReady,
	"7": card.StatusInventory,
	"2": card.StatusActive,
	"3": card.StatusSuspended,
	"4": card.StatusTerminated, "5": card.StatusTerminated, "6": card.StatusTerminated, "9": card.StatusTerminated,
}

// Only 1 is a card that needs verification and lacks it.
var verified = map[wire.Text]bool{"0": true, "1": false, "2": true, "3": true}

var errorKinds = map[wire.Text]carrier.Kind{
	"1104": carrier.Final, // the account forbids this change of state
}

const success = "0000"

// Connector speaks to the CMP.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	const batchSize = 50
	return carrier.Spec{
		Name:  "unicom",
		Title: "China Unicom Yanfei CMP",
		Credentials: []carrier.CredentialField{
			{Name: "app_id", Description: "The application's ID"},
			{Name: "app_secret", Description: "The secret that signs calls"},
			{Name: "open_id", Description: "The account's openId"},
		},
		Reads:    carrier.OneCall(batchSize, card.CheckStatus, card.CheckUsage, card.CheckRealname, card.CheckPackage),
		Commands: true,
		Defaults: carrier.Defaults{
			BaseURL:       "https://gwapi.10646.cn/api",
			BatchSize:     batchSize,
			TimeZone:      "Asia/Shanghai",
			CycleStartDay: 27,
		},
		QuietBeforeTurn: 10 * time.Minute,
		QuietAfterTurn:  15 * time.Minute,
	}
}

// Open implements carrier.Connector.
func (c Connector) Open(account carrier.Account, env carrier.Env) (carrier.Client, error) {
	api, err := wire.Open(c.Spec(), account, env)
	if err != nil {
		return nil, err
	}
	keys := account.Credentials
	return api.Guard(&client{api: api, appID: keys["app_id"], secret: keys["app_secret"], openID: keys["open_id"]}), nil
}

type client struct {
	api                   *wire.API
	appID, secret, openID string
}

type terminal struct {
	ICCID          wire.Text `json:"iccid"`
	MSISDN         wire.Text `json:"msisdn"`
	SIMStatus      wire.Text `json:"simStatus"`
	RealNameStatus wire.Text `json:"realNameStatus"`
	RatePlan       wire.Text `json:"ratePlan"`
	DataUsage      wire.Text `json:"monthToDateDataUsage"`
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	terminals, err := c.call(ctx, "wsGetTerminalDetails", map[string]any{"iccids": wire.ICCIDs(cards)})
	if err != nil {
		return nil, err
	}
	batch := wire.NewBatch(cards)
	for _, t := range terminals {
		r := wire.NewReading(string(t.ICCID), check)
		r.Number(t.MSISDN)
		r.Status("simStatus", t.SIMStatus, statuses)
		r.Usage("monthToDateDataUsage", t.DataUsage, wire.MB)
		r.Realname("realNameStatus", t.RealNameStatus, verified)
		r.PackageName("ratePlan", t.RatePlan)
		batch.Add(r.Done())
	}
	return batch.Results(), nil
}

func (c *client) Send(ctx context.Context, command carrier.Command) error {
	const changeStatus = "3"
	_, err := c.call(ctx, "wsEditTerminal", map[string]any{
		"iccid":        command.Card.ICCID,
		"changeType":   changeStatus,
		"targetValue":  map[card.Action]string{card.Stop: "3", card.Resume: "2"}[command.Action],
		"asynchronous": "0",
	})
	return err
}

func (c *client) call(ctx context.Context, name string, data map[string]any) ([]terminal, error) {
	body := c.sign(time.Now(), rand.IntN(1e6))
	data["messageId"], data["openId"], data["version"] = body.TransID, c.openID, "1.0"
	body.Data = data
	var reply struct {
		Status  wire.Text `json:"status"`
		Message wire.Text `json:"message"`
		Data    struct {
			ResultCode wire.Text  `json:"resultCode"`
			ResultDesc wire.Text  `json:"resultDesc"`
			Terminals  []terminal `json:"terminals"`
		} `json:"data"`
	}
	request := wire.Request{Method: http.MethodPost, Path: "/" + name + "/V1/1Main/vV1.1", JSON: body}
	if err := c.api.Call(ctx, request, &reply); err != nil {
		return nil, err
	}
	if reply.Status != success {
		// The gateway judges the caller, not the cards. Its codes are not known.
		return nil, wire.Refusal(reply.Status, reply.Message, map[wire.Text]carrier.Kind{reply.Status: carrier.Unavailable})
	}
	if reply.Data.ResultCode != success {
		return nil, wire.Refusal(reply.Data.ResultCode, reply.Data.ResultDesc, errorKinds)
	}
	return reply.Data.Terminals, nil
}

type envelope struct {
	AppID     string `json:"app_id"`
	Timestamp string `json:"timestamp"`
	TransID   string `json:"trans_id"`
	Token     string `json:"token"`
	Data      any    `json:"data"`
}

// sign covers the envelope alone, not its data.
func (c *client) sign(now time.Time, nonce int) envelope {
	now = now.In(wire.China)
	millis := now.Nanosecond() / 1e6
	e := envelope{
		AppID:     c.appID,
		Timestamp: fmt.Sprintf("%s %03d", now.Format(time.DateTime), millis),
		TransID:   fmt.Sprintf("%s%03d%06d", now.Format("20060102150405"), millis, nonce),
	}
	sum := sm3.Sum([]byte("app_id" + e.AppID + "timestamp" + e.Timestamp + "trans_id" + e.TransID + c.secret))
	e.Token = hex.EncodeToString(sum[:])
	return e
}

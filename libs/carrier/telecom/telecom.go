// Package telecom is the connector for China Telecom's 5G CMP API. It is
// experimental: its replies are pieced together from other people's clients.
package telecom

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/wire"
)

var statuses = map[wire.Text]card.Status{
	"1": card.StatusTestReady, "2": card.StatusTestReady,
	"3": card.StatusInventory,
	"4": card.StatusActive,
	"5": card.StatusSuspended, "6": card.StatusSuspended,
	"7": card.StatusTerminated,
}

var verified = map[wire.Text]bool{"0": false, "1": true}

var units = map[string]wire.Unit{"KB": wire.KB, "MB": wire.MB, "GB": wire.GB}

// Connector speaks to the 5G CMP.
type Connector struct{}

// Spec implements carrier.Connector.
func (Connector) Spec() carrier.Spec {
	reads := carrier.OneCall(1, card.CheckStatus, card.CheckRealname)
	reads[card.CheckUsage] = carrier.Read{BatchSize: 1}
	reads[card.CheckPackage] = carrier.Read{BatchSize: 1}
	return carrier.Spec{
		Name:         "telecom",
		Title:        "China Telecom 5G CMP",
		Experimental: true,
		Credentials: []carrier.CredentialField{
			{Name: "app_key", Description: "The AppKey"},
			{Name: "secret_key", Description: "The secret that signs calls"},
		},
		Reads:    reads,
		Commands: true,
		Defaults: carrier.Defaults{
			BaseURL:       "https://cmp-api.ctwing.cn:20164",
			BatchSize:     1,
			TimeZone:      "Asia/Shanghai",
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
	return api.Guard(&client{api: api, appKey: account.Credentials["app_key"], secret: account.Credentials["secret_key"]}), nil
}

type client struct {
	api            *wire.API
	appKey, secret string
}

func (c *client) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	return wire.EachCard(ctx, check, cards, func(ctx context.Context, asked carrier.Card, r *wire.Reading) error {
		number, err := c.accessNumber(ctx, asked)
		if err != nil {
			return err
		}
		r.MSISDN = number
		switch check {
		case card.CheckUsage:
			return c.readUsage(ctx, r)
		case card.CheckPackage:
			return c.readProducts(ctx, r)
		default:
			return c.readStatus(ctx, r)
		}
	})
}

func (c *client) readStatus(ctx context.Context, r *wire.Reading) error {
	query := url.Values{"access_number": {r.MSISDN}, "queryDropCard": {"true"}}
	a, err := c.get(ctx, wire.Request{Path: "/openapi/v1/prodinst/queryCardMainStatus", Query: query})
	if err != nil {
		return err
	}
	var status wire.Text
	if len(a.ProductInfo) > 0 {
		status = a.ProductInfo[0].Status
	}
	r.Status("productMainStatusCd", status, statuses)
	r.Realname("authStatus", a.AuthStatus, verified)
	return nil
}

func (c *client) readUsage(ctx context.Context, r *wire.Reading) error {
	query := url.Values{"access_number": {r.MSISDN}, "needDtl": {"0"}}
	a, err := c.get(ctx, wire.Request{Path: "/api/v1/openbill/queryTraffic", Query: query})
	if err != nil {
		return err
	}
	for suffix, unit := range units {
		if amount, ok := strings.CutSuffix(string(a.TotalBytes), suffix); ok {
			r.Usage("TOTAL_BYTES_CNT", wire.Text(amount), unit)
			return nil
		}
	}
	return wire.Unusable("TOTAL_BYTES_CNT: %q is not in KB, MB or GB", a.TotalBytes)
}

func (c *client) readProducts(ctx context.Context, r *wire.Reading) error {
	path := "/api/v1/prod/qryProdInstInfo/" + url.PathEscape(r.MSISDN)
	a, err := c.get(ctx, wire.Request{Path: path, Query: url.Values{"access_number": {r.MSISDN}}})
	if err != nil {
		return err
	}
	var names []string
	for _, product := range a.Body.Products {
		names = append(names, string(product.Name))
	}
	r.PackageName("prod_name", wire.Text(wire.PackageNames(names)))
	return nil
}

func (c *client) Send(ctx context.Context, command carrier.Command) error {
	number, err := c.accessNumber(ctx, command.Card)
	if err != nil {
		return err
	}
	orderType := map[card.Action]string{card.Stop: "19", card.Resume: "20"}[command.Action]
	// The call is refused without the empty acctCd.
	query := url.Values{"access_number": {number}, "acctCd": {""}, "orderTypeId": {orderType}}
	_, err = c.get(ctx, wire.Request{Path: "/5gcmp/openapi/v1/common/disabledNumberService", Query: query, Changes: true})
	return err
}

// accessNumber gives the MSISDN, by which every other call names a card.
func (c *client) accessNumber(ctx context.Context, asked carrier.Card) (string, error) {
	if asked.MSISDN != "" {
		return asked.MSISDN, nil
	}
	a, err := c.get(ctx, wire.Request{Path: "/openapi/v1/prodinst/getTelephone", Query: url.Values{"iccid": {asked.ICCID}}})
	if err != nil {
		return "", err
	}
	if !wire.IsMSISDN(a.SMSG) {
		return "", wire.Unusable("SMSG: %q is not an access number", a.SMSG)
	}
	return string(a.SMSG), nil
}

func (c *client) get(ctx context.Context, request wire.Request) (answer, error) {
	request.Method, request.Header = http.MethodGet, c.sign(request.Query, time.Now())
	reply, err := c.api.Do(ctx, request)
	if err != nil {
		return answer{}, err
	}
	return parse(reply)
}

func (c *client) sign(query url.Values, now time.Time) http.Header {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		pairs = append(pairs, name+"="+query.Get(name))
	}
	timestamp := now.UTC().Format("20060102150405")
	sum := md5.Sum([]byte(strings.Join(pairs, "&") + c.secret + timestamp))
	// The digest's hex text is hex-encoded once more.
	sign := hex.EncodeToString(hex.AppendEncode(nil, sum[:]))
	return http.Header{"AppKey": {c.appKey}, "Timestamp": {timestamp}, "Sign": {sign}}
}

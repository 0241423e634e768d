package unicom

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "89860600000000000013"

func details(fields string) carriertest.Reply {
	return carriertest.OK(`{"status":"0000","message":"ok","data":{"messageId":"1","version":"1.0","resultCode":"0000",
		"timestamp":"2026-03-05 09:08:07","terminals":[{"iccid":"` + iccid + `",` + fields + `}]}}`)
}

func TestSignatureVector(t *testing.T) {
	c := client{appID: "demoAppId1", secret: "demoSecret0123456789"}
	assert.Equal(t, envelope{
		AppID: "demoAppId1", Timestamp: "2026-03-05 09:08:07 123", TransID: "20260305090807123456789",
		Token: "5a3f343507b411059d0775a47e6c7798ec4db3a62ea8afa92ee891537e410c80",
	}, c.sign(time.Date(2026, 3, 5, 1, 8, 7, 123e6, time.UTC), 456789))
}

func TestOneCallSettlesFourChecks(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, details(`"msisdn":"861400000000001","simStatus":"2","realNameStatus":"2",
		"ratePlan":21000001,"monthToDateDataUsage":"20.5","monthToDateUsage":"99","dateActivated":"2026-01-10 12:00:00"`))
	assert.Equal(t, carrier.Result{ICCID: iccid, MSISDN: "861400000000001", Values: card.Values{
		Has:    card.ChecksOf(card.CheckStatus, card.CheckUsage, card.CheckRealname, card.CheckPackage),
		Status: card.StatusActive, UsedBytes: 21_495_808, Realname: true, Package: card.Package{Name: "21000001"},
	}}, client.ReadOne(card.CheckPackage, iccid))
	assert.Equal(t, "POST /wsGetTerminalDetails/V1/1Main/vV1.1", script.Request(0).Line)
}

func TestOnlyARequiredAndMissingRealNameIsUnverified(t *testing.T) {
	for code, want := range map[string]bool{"0": true, "1": false, "2": true, "3": true} {
		client, _ := carriertest.Play(t, Connector{}, details(`"realNameStatus":"`+code+`"`))
		assert.Equal(t, want, client.Values(card.CheckRealname, iccid).Realname, code)
	}
}

func TestAnUnknownStatusFailsThatCheckAlone(t *testing.T) {
	reply := details(`"simStatus":"8","monthToDateDataUsage":"0"`)
	client, _ := carriertest.Play(t, Connector{}, reply, reply)
	require.ErrorContains(t, client.ReadOne(card.CheckStatus, iccid).Err, `simStatus: unknown status "8"`)
	assert.Equal(t, card.ChecksOf(card.CheckUsage), client.Values(card.CheckUsage, iccid).Has)
}

func TestBothLayersOfErrors(t *testing.T) {
	for body, kind := range map[string]carrier.Kind{
		`{"status":"9999","message":"no"}`:                                 carrier.Unavailable,
		`{"status":"0000","message":"ok"}`:                                 carrier.Unavailable,
		`{"status":"0000","data":{"resultCode":"1104","resultDesc":"no"}}`: carrier.Final,
		`{"status":"0000","data":{"resultCode":"9999","resultDesc":"no"}}`: carrier.Rejected,
	} {
		client, _ := carriertest.Play(t, Connector{}, carriertest.OK(body))
		carriertest.RequireKind(t, kind, client.Do(card.Stop, iccid))
	}
}

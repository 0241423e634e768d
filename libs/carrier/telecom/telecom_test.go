package telecom

import (
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "8986110000000000001"

var number = carriertest.OK(`{"RESULT":"0","SMSG":"1410000000001"}`)

func TestSignatureVector(t *testing.T) {
	c := client{appKey: "demoAppKey", secret: "demoSecret"}
	now := time.Date(2026, 3, 5, 9, 8, 7, 0, time.FixedZone("CST", 8*60*60))
	assert.Equal(t, http.Header{
		"AppKey": {"demoAppKey"}, "Timestamp": {"20260305010807"},
		"Sign": {"3738373366353166333131393939666330646565373734393264303963323336"},
	}, c.sign(url.Values{"queryDropCard": {"true"}, "access_number": {"1410000000001"}}, now))
}

func TestAKnownNumberIsNotLookedUp(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, carriertest.OK(
		`{"result":"0","resultMsg":"ok","authStatus":"1","productInfo":[{"productMainStatusCd":"6","productMainStatusName":"运营商管理状态"}]}`))
	results, err := client.Read(t.Context(), card.CheckStatus, []carrier.Card{{ICCID: iccid, MSISDN: "1410000000001"}})
	require.NoError(t, err)
	assert.Equal(t, card.Values{Has: card.ChecksOf(card.CheckStatus, card.CheckRealname), Status: card.StatusSuspended, Realname: true},
		results[0].Values)
	assert.Equal(t, "access_number=1410000000001&queryDropCard=true", script.Request(0).Query.Encode())
}

func TestALookedUpNumberOutlivesAFailedRead(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, number, carriertest.OK(`{"result":"-2","resultMsg":"no"}`))
	result := client.ReadOne(card.CheckStatus, iccid)
	require.EqualError(t, result.Err, "-2: no")
	assert.Equal(t, "1410000000001", result.MSISDN)
}

func TestUsage(t *testing.T) {
	for body, want := range map[string]int64{
		`<root><web:R xmlns:web="urn:x"><IRESULT>0</IRESULT><TOTAL_BYTES_CNT>20.50MB</TOTAL_BYTES_CNT></web:R></root>`: 21_495_808,
		`<?xml version="1.0" encoding="GBK"?><r><iresult>0</iresult><total_bytes_cnt> 3KB </total_bytes_cnt></r>`:      3 << 10,
		`<r><IRESULT>0</IRESULT><TOTAL_BYTES_CNT>1.5GB</TOTAL_BYTES_CNT></r>`:                                          3 << 29,
	} {
		client, _ := carriertest.Play(t, Connector{}, number, carriertest.OK(body))
		assert.Equal(t, want, client.Values(card.CheckUsage, iccid).UsedBytes)
	}
	client, _ := carriertest.Play(t, Connector{}, number, carriertest.OK(`<r><IRESULT>0</IRESULT><TOTAL_BYTES_CNT>20</TOTAL_BYTES_CNT></r>`))
	assert.ErrorContains(t, client.ReadOne(card.CheckUsage, iccid).Err, "not in KB, MB or GB")
}

func TestPackageWithANumericCode(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, number, carriertest.OK(`{"code":0,"body":{"prod_insts_info":[{"prod_name":"Demo"}]}}`))
	assert.Equal(t, "Demo", client.Values(card.CheckPackage, iccid).Package.Name)
}

func TestErrors(t *testing.T) {
	for body, kind := range map[string]carrier.Kind{
		"-3：签名错误": carrier.CredentialsRefused,
		"-1：无权限":  carrier.Rejected,
		"101004":  carrier.Throttled,
		`<businessServiceResponse><result>100008</result></businessServiceResponse>`: carrier.Rejected,
		`<html>Sign in</html>`: carrier.Unavailable,
	} {
		client, _ := carriertest.Play(t, Connector{}, number, carriertest.OK(body))
		carriertest.RequireKind(t, kind, client.Do(card.Resume, iccid))
	}
}

func TestACommandIsNotRepeatedWhenItsConnectionBreaks(t *testing.T) {
	var commands atomic.Int32
	lookup := carriertest.NewScript(t, number)
	client := carriertest.Open(t, Connector{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("iccid") {
			lookup.ServeHTTP(w, r) // leaves a connection to be reused
			return
		}
		commands.Add(1)
		assert.Equal(t, "access_number=1410000000001&acctCd=&orderTypeId=19", r.URL.RawQuery)
		assert.Zero(t, r.ContentLength)
		panic(http.ErrAbortHandler)
	}), carriertest.DemoCredentials(Connector{}))
	carriertest.RequireKind(t, carrier.Unavailable, client.Do(card.Stop, iccid))
	assert.EqualValues(t, 1, commands.Load())
}

package onelink

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "898604A1000000000001"

var granted = success(`{"token":"tok-demo-1","ttl":3600}`)

func success(result string) carriertest.Reply {
	return carriertest.OK(`{"status":"0","message":"正确","result":[` + result + `]}`)
}

func failure(status string) carriertest.Reply {
	return carriertest.OK(`{"status":"` + status + `","message":"no","result":[]}`)
}

func status(code string) carriertest.Reply {
	return success(`{"cardStatus":"` + code + `","lastChangeDate":"2026-02-01 10:00:00"}`)
}

var usage = success(`{"dataAmount":"20480.00","apnUseAmountList":[{"apnName":"CMIOT","apnUseAmount":"20480.00"}]}`)

func TestTransIDVector(t *testing.T) {
	assert.Equal(t, "C50100000000012026030509080700000042", transID("C5010000000001", time.Date(2026, 3, 5, 1, 8, 7, 0, time.UTC), 42))
}

func TestLoginKeepsTheCurrentTokenAndSecretsStayOutOfURLs(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, granted, success(`{"iccid":"`+iccid+`","orderNum":"9000001"}`))
	require.NoError(t, client.Do(card.Stop, iccid))
	login, stop := script.Request(0), script.Request(1)
	assert.Contains(t, login.Body, `"refresh":"0"`)
	assert.Contains(t, stop.Body, `"operType":"0","token":"tok-demo-1"`)
	assert.Empty(t, login.Query)
	assert.Empty(t, stop.Query)
}

func TestStatusIsComparedAsText(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, granted, status("2"), status("02"), status("7"), status("07"), status("05"), status("99"))
	for _, want := range []card.Status{card.StatusActive, card.StatusSuspended, card.StatusInventory, card.StatusTestReady} {
		assert.Equal(t, want, client.Values(card.CheckStatus, iccid).Status)
	}
	assert.ErrorContains(t, client.ReadOne(card.CheckStatus, iccid).Err, `unknown status "05"`)
	assert.ErrorContains(t, client.ReadOne(card.CheckStatus, iccid).Err, `unknown status "99"`)
}

func TestUsageIsLiveOnCTAndAKnownPlatformCostsNoCall(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, granted, status("2"), usage, usage)
	assert.Equal(t, card.StatusActive, client.Values(card.CheckUsage, iccid).Status)
	assert.Equal(t, card.Values{Has: card.ChecksOf(card.CheckUsage), UsedBytes: 20 << 20}, client.Values(card.CheckUsage, iccid))
}

func TestUsageEndsAtMidnightOnPBOrAnUnknownPlatform(t *testing.T) {
	for _, first := range []carriertest.Reply{status("00"), failure("12345")} {
		client, _ := carriertest.Play(t, Connector{}, granted, first, usage)
		before := time.Now()
		asOf := client.Values(card.CheckUsage, iccid).UsageAsOf
		assert.Equal(t, "16:00:00", asOf.UTC().Format(time.TimeOnly))
		assert.WithinRange(t, asOf, before.Add(-24*time.Hour), time.Now())
	}
}

func TestPackagesAreAddedUp(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, granted,
		success(`{"accmMarginList":[{"offeringName":"Top-up","totalAmount":"1024","useAmount":"0","remainAmount":"1024"},
			{"offeringId":"21000001","offeringName":"Demo 100M","apnName":"CMIOT","totalAmount":"102400","useAmount":"20480","remainAmount":"81920"}]}`),
		success(`{"accmMarginList":[]}`),
		success(`{"accmMarginList":[{"totalAmount":"102400","remainAmount":""}]}`))
	assert.Equal(t, card.Package{Name: "Demo 100M + Top-up", Total: card.KnownBytes(101 << 20), Remaining: card.KnownBytes(81 << 20)},
		client.Values(card.CheckPackage, iccid).Package)
	assert.Zero(t, client.Values(card.CheckPackage, iccid).Package)
	carriertest.RequireKind(t, carrier.Rejected, client.ReadOne(card.CheckPackage, iccid).Err)
}

func TestARefusedTokenIsReplacedOnlyOnce(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, granted, failure("12021"), granted, failure("12021"))
	carriertest.RequireKind(t, carrier.CredentialsRefused, client.ReadOne(card.CheckRealname, iccid).Err)
}

func TestAnUnknownLoginFailureIsNotTheCards(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{}, failure("10001"))
	carriertest.RequireKind(t, carrier.Unavailable, client.ReadOne(card.CheckStatus, iccid).Err)
}

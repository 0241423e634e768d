package soracom

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "8981100000000000010"

var (
	granted = carriertest.OK(`{"apiKey":"api-demo","token":"tok-demo-1","operatorId":"OP0000000001"}`)
	missing = carriertest.Reply{Status: http.StatusNotFound, Body: `{"code":"SEM0001","message":"no such SIM"}`}
	traffic = carriertest.OK(`[{"unixtime":1772323200,"dataTrafficStatsMap":{
		"s1.standard":{"uploadByteSizeTotal":1048576,"downloadByteSizeTotal":2097152},
		"s1.fast":{"uploadByteSizeTotal":1,"downloadByteSizeTotal":2}}}]`)
)

func simJSON(simID, iccid, status string) string {
	return strings.NewReplacer("SIM", simID, "CARD", iccid, "STATUS", status).Replace(
		`{"simId":"SIM","status":"STATUS","speedClass":"s1.standard","activeProfileId":"CARD",
		"profiles":{"CARD":{"iccid":"CARD","primaryImsi":"440100000000001","subscribers":{
			"440100000000001":{"imsi":"440100000000001","subscription":"plan-D"},
			"999990000000001":{"imsi":"999990000000001","subscription":"planArc01"}}}}}`)
}

func TestSearchIgnoresPartialMatches(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, granted,
		carriertest.OK("["+simJSON(iccid+"5", iccid+"5", "terminated")+","+simJSON(iccid, iccid, "standby")+"]"))
	results, err := client.Read(t.Context(), card.CheckStatus, []carrier.Card{{ICCID: iccid}, {ICCID: "8981100000000000028"}})
	require.NoError(t, err)
	assert.Equal(t, []carrier.Result{{ICCID: iccid, Values: card.Values{
		Has: card.ChecksOf(card.CheckStatus, card.CheckPackage), Status: card.StatusTestReady, Package: card.Package{Name: "plan-D"},
	}}}, results)

	search := script.Request(1)
	assert.Equal(t, "iccid="+iccid+"&iccid=8981100000000000028&limit=100&search_type=or", search.Query.Encode())
	assert.Equal(t, "api-demo", search.Header.Get("X-Soracom-API-Key"))
	assert.Equal(t, "tok-demo-1", search.Header.Get("X-Soracom-Token"))
}

func TestUsageIsAskedForInPeriodsThatFitTheCycle(t *testing.T) {
	for period, start := range map[string]time.Time{
		"month":   time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC),
		"day":     time.Date(2026, 2, 27, 0, 0, 0, 0, time.UTC),
		"minutes": time.Date(2026, 3, 1, 0, 0, 0, 0, time.FixedZone("JST", 9*60*60)),
	} {
		script := carriertest.NewScript(t, granted, traffic)
		client := carriertest.Open(t, Connector{}, script, carriertest.DemoCredentials(Connector{}), carriertest.CycleFrom(start))
		assert.EqualValues(t, 3<<20+3, client.Values(card.CheckUsage, iccid).UsedBytes)
		assert.Equal(t, period, script.Request(1).Query.Get("period"))
		assert.Equal(t, strconv.FormatInt(start.Unix(), 10), script.Request(1).Query.Get("from"))
	}
}

func TestNoStatisticsAreZeroOnlyForALiveSIM(t *testing.T) {
	none := carriertest.OK("[]")
	client, _ := carriertest.Play(t, Connector{}, granted,
		none, carriertest.OK(simJSON(iccid, iccid, "active")),
		none, carriertest.OK(simJSON(iccid, iccid, "terminated")),
		none, missing, none)
	assert.Zero(t, client.Values(card.CheckUsage, iccid).UsedBytes)
	assert.ErrorContains(t, client.ReadOne(card.CheckUsage, iccid).Err, "terminated")
	assert.ErrorContains(t, client.ReadOne(card.CheckUsage, iccid).Err, "no SIM has this ICCID")
}

func TestASIMWithAnotherIDIsFoundBySearch(t *testing.T) {
	euicc := simJSON("8942000000000000001", iccid, "active")
	found := carriertest.OK("[" + euicc + "]")
	client, script := carriertest.Play(t, Connector{}, granted, missing, found, carriertest.OK(euicc), missing, missing, found, traffic)
	require.NoError(t, client.Do(card.Stop, iccid))
	assert.Equal(t, "POST /sims/8942000000000000001/deactivate", script.Request(3).Line)
	assert.NotZero(t, client.Values(card.CheckUsage, iccid).UsedBytes)
	assert.Equal(t, "GET /stats/air/sims/8942000000000000001", script.Request(7).Line)
}

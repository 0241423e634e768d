package jasper

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "89010000000000000011"

func TestOneCallSettlesThreeChecks(t *testing.T) {
	script := carriertest.NewScript(t, carriertest.OK(`{"iccid":"`+iccid+`","status":"ACTIVATION_READY","ratePlan":"Demo 100MB",
		"communicationPlan":"Demo data","ctdDataUsage":20971520,"ctdSMSUsage":0,"ctdVoiceUsage":0,"overageLimitReached":false}`))
	client := carriertest.Open(t, Connector{}, script, map[string]string{"username": "demo.user", "api_key": "11111111-2222-3333-4444-555555555555"})
	assert.Equal(t, card.Values{
		Has:    card.ChecksOf(card.CheckStatus, card.CheckUsage, card.CheckPackage),
		Status: card.StatusTestReady, UsedBytes: 20 << 20, Package: card.Package{Name: "Demo 100MB"},
	}, client.Values(card.CheckStatus, iccid))
	assert.Equal(t, "GET /devices/"+iccid+"/ctdUsages", script.Request(0).Line)
	assert.Equal(t, "Basic ZGVtby51c2VyOjExMTExMTExLTIyMjItMzMzMy00NDQ0LTU1NTU1NTU1NTU1NQ==", script.Request(0).Header.Get("Authorization"))
}

func TestStop(t *testing.T) {
	client, script := carriertest.Play(t, Connector{}, carriertest.OK(`{"iccid":"`+iccid+`"}`))
	require.NoError(t, client.Do(card.Stop, iccid))
	assert.Equal(t, "PUT /devices/"+iccid, script.Request(0).Line)
	assert.JSONEq(t, `{"status":"DEACTIVATED"}`, script.Request(0).Body)
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   carrier.Kind
	}{
		{http.StatusBadRequest, `{"errorCode":"40000029"}`, carrier.Throttled},
		{http.StatusOK, `{"errorCode":"40000029"}`, carrier.Throttled},
		{http.StatusUnauthorized, `{"errorMessage":"Invalid credentials","errorCode":"10000001"}`, carrier.CredentialsRefused},
		{http.StatusUnauthorized, `{"errorMessage":"Invalid credentials"}`, carrier.CredentialsRefused},
		{http.StatusBadRequest, `{"errorCode":"10000030"}`, carrier.Final},
		{http.StatusBadRequest, `{"errorCode":"10000028"}`, carrier.Rejected},
		{http.StatusNotFound, `{"errorCode":"20000001"}`, carrier.Final},
		{http.StatusNotFound, `<html>wrong host</html>`, carrier.Unavailable},
		{http.StatusOK, `<html>wrong host</html>`, carrier.Unavailable},
		{http.StatusInternalServerError, `{"errorCode":"30000001"}`, carrier.Unavailable},
	} {
		client, _ := carriertest.Play(t, Connector{}, carriertest.Reply{Status: c.status, Body: c.body})
		carriertest.RequireKind(t, c.kind, client.Do(card.Stop, iccid))
	}
}

package once

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
)

const iccid = "8988280000000000001"

var granted = carriertest.OK(`{"status_code":200,"access_token":"tok-demo-1","token_type":"bearer","expires_in":3600}`)

func TestACommandKeepsTheLabelAndTheIMEILock(t *testing.T) {
	script := carriertest.NewScript(t, granted, carriertest.OK(`{"iccid":"`+iccid+`","iccid_with_luhn":"89882800000000000015",
		"status":"Enabled","label":"demo","imei_lock":true,"current_quota":500,"quota_status":{"id":0}}`), carriertest.OK(""))
	client := carriertest.Open(t, Connector{}, script, map[string]string{"client_id": "demo-client", "client_secret": "demo-secret"})
	require.NoError(t, client.Do(card.Stop, iccid))

	login, update := script.Request(0), script.Request(2)
	assert.Equal(t, "Basic ZGVtby1jbGllbnQ6ZGVtby1zZWNyZXQ=", login.Header.Get("Authorization"))
	assert.JSONEq(t, `{"grant_type":"client_credentials"}`, login.Body)
	assert.Equal(t, "PUT /v1/sims/"+iccid, update.Line)
	assert.Equal(t, "Bearer tok-demo-1", update.Header.Get("Authorization"))
	assert.JSONEq(t, `{"iccid":"`+iccid+`","status":"Disabled","label":"demo","imei_lock":true}`, update.Body)
}

func TestUsageWithAndWithoutATotal(t *testing.T) {
	const days = `{"date":"2026-03-04T00:00:00.000Z","data":{"volume":"1.5","volume_rx":"1.0","volume_tx":"0.5"}},
		{"date":"2026-03-05","data":{"volume":"0.5"}}`
	for stats, want := range map[string]int64{days: 2 << 20, days + `,{"date":"TOTAL","data":{"volume":"2"}}`: 2 << 20, "": 0} {
		script := carriertest.NewScript(t, granted, carriertest.OK(`{"stats":[`+stats+`]}`))
		client := carriertest.Open(t, Connector{}, script, carriertest.DemoCredentials(Connector{}),
			carriertest.CycleFrom(time.Date(2026, 2, 27, 0, 0, 0, 0, time.UTC)))
		assert.Equal(t, want, client.Values(card.CheckUsage, iccid).UsedBytes)
		assert.Equal(t, "2026-02-27", script.Request(1).Query.Get("start_dt"))
	}
}

func TestAnAccountNeedsACycleOfWholeDaysAllYear(t *testing.T) {
	for zone, fits := range map[string]bool{"UTC": true, "Atlantic/Reykjavik": true, "Europe/London": false, "Asia/Shanghai": false} {
		location, err := time.LoadLocation(zone)
		require.NoError(t, err)
		_, err = Connector{}.Open(carrier.Account{
			BaseURL: "http://127.0.0.1", Credentials: map[string]string{"client_id": "id", "client_secret": "secret"},
			CycleStart: func(now time.Time) time.Time { return time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, location) },
		}, carrier.Env{})
		if fits {
			assert.NoError(t, err, zone)
		} else {
			assert.ErrorContains(t, err, "time_zone", zone)
		}
	}
}

func TestQuotaVolumeIsWhatRemains(t *testing.T) {
	for _, date := range []string{"2036-01-01T00:00:00.000Z", "2036-01-01 00:00:00"} {
		client, _ := carriertest.Play(t, Connector{}, granted, carriertest.OK(`{"volume":479.5,"total_volume":500,"expiry_date":"`+date+`"}`))
		assert.Equal(t, card.Package{
			Total: card.KnownBytes(500 << 20), Remaining: card.KnownBytes(502_792_192), ExpiresAt: time.Date(2036, 1, 1, 0, 0, 0, 0, time.UTC),
		}, client.Values(card.CheckPackage, iccid).Package)
	}
}

func TestErrors(t *testing.T) {
	client, _ := carriertest.Play(t, Connector{},
		carriertest.Reply{Status: http.StatusBadRequest, Body: `{"statusCode":400,"errorCode":"CognitoAuthenticationError"}`},
		granted, carriertest.OK(""), carriertest.Reply{Status: http.StatusUnprocessableEntity})
	for _, kind := range []carrier.Kind{carrier.LoginRefused, carrier.Rejected, carrier.Final} {
		carriertest.RequireKind(t, kind, client.Do(card.Stop, iccid))
	}
}

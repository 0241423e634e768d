package simulator_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

// Calls here go straight to the handler, so that synctest's clock can be used.
type gateway struct {
	*simulator.Simulator
	t *testing.T
}

func start(t *testing.T, options simulator.Options) gateway {
	sim, err := simulator.New(options)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return gateway{sim, t}
}

// call hangs up after five seconds.
func (g gateway) call(method, path, body string) *httptest.ResponseRecorder {
	ctx, cancel := context.WithTimeout(g.t.Context(), 5*time.Second)
	defer cancel()
	request := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+g.Credentials()["api_key"])
	reply := httptest.NewRecorder()
	g.ServeHTTP(reply, request)
	return reply
}

func (g gateway) query(check string, iccids ...string) *httptest.ResponseRecorder {
	return g.call(http.MethodPost, "/v1/query", `{"check":"`+check+`","iccids":["`+strings.Join(iccids, `","`)+`"]}`)
}

func (g gateway) command(action, iccid string) string {
	return g.call(http.MethodPost, "/v1/command", `{"command_id":"1","iccid":"`+iccid+`","action":"`+action+`"}`).Body.String()
}

func (g gateway) card(iccid string) simulator.Card {
	c, ok := g.Card(iccid)
	require.True(g.t, ok)
	return c
}

func TestUnknownFormat(t *testing.T) {
	_, err := simulator.New(simulator.Options{Format: "acme"})
	require.ErrorContains(t, err, `unknown format "acme": use 1nce, http`)
}

func TestUsageGrowsOnlyWhileActive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, simulator.Options{UsageRate: 100, Cards: []simulator.Card{{ICCID: "a", Status: card.StatusActive}}})
		time.Sleep(3 * time.Second)
		g.command("stop", "a")
		time.Sleep(time.Hour)
		g.command("resume", "a")
		time.Sleep(time.Second)
		assert.JSONEq(t, `{"results":[{"iccid":"a","used_bytes":400}]}`, g.query("carddata", "a").Body.String())
	})
}

func TestTheLimitIsASlidingSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, simulator.Options{Behaviour: simulator.Behaviour{Limit: 2, RetryAfter: 1500 * time.Millisecond}})
		for _, step := range []struct{ afterMS, status int }{{0, 200}, {900, 200}, {99, 429}, {1, 200}, {899, 429}, {1, 200}} {
			time.Sleep(time.Duration(step.afterMS) * time.Millisecond)
			require.Equal(t, step.status, g.query("card_status", "a").Code)
		}
		assert.Equal(t, "2", g.query("card_status", "a").Header().Get("Retry-After"))
	})
}

func TestACommandHangsAndLandsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, simulator.Options{Record: 10})
		g.AddFault(simulator.Fault{ICCID: "a", Kind: simulator.Stop, Effect: simulator.LandLate, Delay: 8 * time.Second, Times: 1})
		g.command("stop", "a")
		assert.Equal(t, card.StatusActive, g.card("a").Status)
		time.Sleep(4 * time.Second)
		assert.Equal(t, card.StatusSuspended, g.card("a").Status)
		assert.JSONEq(t, `{}`, g.command("stop", "a"), "the fault is spent")

		calls := g.Record().Calls
		assert.Equal(t, simulator.Call{
			Start: calls[0].Start, End: calls[0].Start.Add(5 * time.Second),
			Kind: simulator.Stop, ICCIDs: []string{"a"}, CommandID: "1", Outcome: simulator.Hung, HungUp: true,
		}, calls[0])
		assert.False(t, calls[0].Served("a"))
		assert.True(t, calls[1].Served("a"))
	})
}

func TestTheRecordIsBoundedAndTellsWhichCardsFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, simulator.Options{Record: 2, Behaviour: simulator.Behaviour{Latency: time.Second, BatchLimit: 3}})
		g.AddFault(simulator.Fault{ICCID: "a", Kind: simulator.Usage, Effect: simulator.Omit})
		g.AddFault(simulator.Fault{ICCID: "c", Effect: simulator.Fail})
		assert.Equal(t, http.StatusBadRequest, g.query("card_status", "a", "b", "c", "d").Code)
		g.query("card_status", "a", "b", "c")
		g.query("carddata", "a", "b", "c")

		record := g.Record()
		assert.Equal(t, 1, record.Dropped)
		assert.Equal(t, []string{"c"}, record.Calls[0].Failed)
		assert.Equal(t, []string{"a", "c"}, record.Calls[1].Failed)
		assert.Equal(t, time.Second, record.Calls[0].End.Sub(record.Calls[0].Start))
		assert.Empty(t, record.Stalls)

		g.StartRecord(0)
		g.query("card_status", "a")
		assert.Empty(t, g.Record().Calls)
		assert.EqualValues(t, 4, g.TotalCalls())
	})
}

func TestUnlistedAndTerminatedCards(t *testing.T) {
	g := start(t, simulator.Options{OnlyListed: true, Cards: []simulator.Card{{ICCID: "a", Status: card.StatusTerminated}}})
	assert.Contains(t, g.command("resume", "a"), `"terminated"`)
	assert.Contains(t, g.query("card_status", "b").Body.String(), `"not_found"`)
	assert.Equal(t, http.StatusNotFound, g.call(http.MethodGet, "/admin/cards/b", "").Code)
}

func TestAdmin(t *testing.T) {
	g := start(t, simulator.Options{Behaviour: simulator.Behaviour{Limit: 70}})
	admin := func(method, path, body string) string {
		reply := g.call(method, "/admin/"+path, body)
		require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
		return reply.Body.String()
	}
	admin(http.MethodPatch, "behaviour", `{"retry_after":"2s","all_values":true}`)
	assert.Equal(t, simulator.Behaviour{Limit: 70, RetryAfter: 2 * time.Second, AllValues: true}, g.Behaviour())
	assert.Contains(t, admin(http.MethodGet, "behaviour", ""), `"retry_after":"2s"`)
	assert.JSONEq(t, `{"api_key":"demo-api-key"}`, admin(http.MethodGet, "credentials", ""))

	admin(http.MethodPut, "record", `{"limit":10}`)
	admin(http.MethodPatch, "cards/a", `{"status":"suspended","used_bytes":5}`)
	admin(http.MethodPost, "faults", `{"iccid":"a","effect":"fail_call"}`)
	assert.Equal(t, http.StatusInternalServerError, g.query("realname", "a").Code)
	admin(http.MethodDelete, "faults?iccid=a", "")
	assert.Contains(t, g.query("realname", "a").Body.String(), `"status":"suspended","used_bytes":5,"realname":true`)
	assert.Contains(t, admin(http.MethodGet, "record", ""), `"outcome":"call_failed"`)
	assert.Contains(t, admin(http.MethodGet, "stats", ""), `"recorded_calls":2`)
}

func TestBadAdminInputChangesNothing(t *testing.T) {
	g := start(t, simulator.Options{})
	for _, c := range []struct{ method, path, body, named string }{
		{http.MethodPatch, "behaviour", `{"down":true,"latancy":"1s"}`, "latancy"},
		{http.MethodPatch, "behaviour", `{"down":true,"latency":"soon"}`, "soon"},
		{http.MethodPatch, "cards/a", `{"used_bytes":1,"status":"asleep"}`, "asleep"},
		{http.MethodPost, "faults", `{"effect":"explode"}`, "effect"},
		{http.MethodPost, "faults", `{"effect":"fail_call","kind":"usage"}`, "kind"},
		{http.MethodPut, "record", `{"limit":-1}`, "limit"},
	} {
		reply := g.call(c.method, "/admin/"+c.path, c.body)
		assert.Equal(t, http.StatusBadRequest, reply.Code)
		assert.Contains(t, reply.Body.String(), c.named)
	}
	assert.Equal(t, simulator.NewCard("a"), g.card("a"))
	assert.Equal(t, http.StatusOK, g.query("card_status", "a").Code)
}

// The connectors' tests hold the same vectors, so the two ends cannot share a mistake.
func TestSignatureVectorsAreAccepted(t *testing.T) {
	const envelope = `{"app_id":"demoAppId1","timestamp":"2026-03-05 09:08:07 123","trans_id":"20260305090807123456789",
		"token":"5a3f343507b411059d0775a47e6c7798ec4db3a62ea8afa92ee891537e410c80",
		"data":{"messageId":"1","openId":"demoOpenId","version":"1.0","iccids":["89860600000000000013"]}}`
	unicom := start(t, simulator.Options{Format: "unicom"}).call(http.MethodPost, "/wsGetTerminalDetails/V1/1Main/vV1.1", envelope)
	assert.Contains(t, unicom.Body.String(), `"simStatus":"2"`)

	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet,
		"/openapi/v1/prodinst/queryCardMainStatus?queryDropCard=true&access_number=1410000000001", nil)
	request.Header.Set("AppKey", "demoAppKey")
	request.Header.Set("Timestamp", "20260305010807")
	request.Header.Set("Sign", "3738373366353166333131393939666330646565373734393264303963323336")
	telecom := httptest.NewRecorder()
	start(t, simulator.Options{Format: "telecom"}).ServeHTTP(telecom, request)
	assert.Contains(t, telecom.Body.String(), `"productMainStatusCd":"4"`)
}

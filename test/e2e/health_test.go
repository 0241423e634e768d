package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

const (
	open      = pb.AlertState_ALERT_STATE_OPEN
	recovered = pb.AlertState_ALERT_STATE_RECOVERED
)

func failingCards(t *testing.T, r *rig.Rig, account *rig.Account) (n int) {
	t.Helper()
	r.Eventually("results to be stored", func() bool { return account.Stats().GetJournalLagSeconds() < 0.1 })
	sql(t, r, "SELECT count(*) FROM tb_iot_card WHERE failures IS NOT NULL AND account = '"+account.ID+"'", &n)
	return n
}

func TestTheRateAdaptsToAThrottlingCarrier(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	r.Config(JSON{"card_status_check_interval": hour})
	accounts := []*rig.Account{
		r.Account("silent", nil, Behaviour{Limit: 40, Latency: 20 * time.Millisecond}),
		r.Account("retry-after", nil, Behaviour{Limit: 40, Latency: 20 * time.Millisecond, RetryAfter: time.Second}),
	}
	for _, account := range accounts {
		account.Add(20_000)
	}
	accounts[0].Watch(10 * time.Second)
	from := time.Now()
	accounts[0].Watch(15 * time.Second)
	for _, account := range accounts {
		record := account.Record().Since(from)
		answered, refused := float64(len(record.With(simulator.Answered).Calls)), float64(len(record.With(simulator.Throttled).Calls))
		perSecond := answered / record.To.Sub(from).Seconds()
		t.Logf("%s: %.1f calls a second succeed, %.1f%% are refused", account.ID, perSecond, 100*refused/(answered+refused))
		assert.Less(t, refused, 0.05*(answered+refused))
		assert.Greater(t, perSecond, 20.0, "well above the floor, even on a busy machine")
		stats := account.Stats()
		assert.Equal(t, pb.AccountState_ACCOUNT_STATE_THROTTLED, stats.GetState())
		assert.Less(t, stats.GetEffectiveQps(), 60.0)
		assert.Zero(t, failingCards(t, r, account))
		account.Adjust(func(b *Behaviour) { b.Limit = 0 })
	}
	relentedAt := time.Now()
	for _, account := range accounts {
		account.AwaitState(healthy)
		assert.Equal(t, 100.0, account.Stats().GetEffectiveQps())
	}
	t.Logf("back at the full rate after %s", time.Since(relentedAt).Round(time.Second))
}

func TestRetryAfterIsObeyed(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", JSON{"qps": 10}, Behaviour{Limit: 3, RetryAfter: 6 * time.Second})
	account.Add(100)
	var refusedAt time.Time
	r.Eventually("a refusal", func() bool {
		for _, call := range account.Record().With(simulator.Throttled).Calls {
			refusedAt = call.Start
			return true
		}
		return false
	})
	r.Eventually("the wait to show", func() bool { return strings.Contains(account.Stats().GetCause(), "no calls until") })
	r.Eventually("calls to go on", func() bool { return len(account.Record().Since(refusedAt.Add(time.Second)).Calls) > 0 })
	assert.Empty(t, account.Record().Since(refusedAt.Add(time.Second)).Until(refusedAt.Add(6*time.Second)).Calls)
}

func TestABrokenCarrierIsLeftAloneAndRaisesOneAlert(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	r.Set("polling.task.step_timeout_seconds", "2")
	r.Config(JSON{"card_status_check_interval": hour, "carddata_check_interval": hour})
	type breakage struct {
		behaviour Behaviour
		state     pb.AccountState
		kind      pb.AlertKind
		words     string
	}
	accounts := map[*rig.Account]breakage{}
	for id, b := range map[string]breakage{
		"down":    {Behaviour{Down: true}, pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN, pb.AlertKind_ALERT_KIND_CARRIER_DOWN, "503"},
		"hung":    {Behaviour{Hang: true}, pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN, pb.AlertKind_ALERT_KIND_CARRIER_DOWN, "did not answer"},
		"revoked": {Behaviour{RefuseCredentials: true}, pb.AccountState_ACCOUNT_STATE_CREDENTIALS_REFUSED, pb.AlertKind_ALERT_KIND_CREDENTIALS, "401"},
	} {
		account := r.Account(id, nil, b.behaviour)
		account.Add(30_000)
		accounts[account] = b
	}
	r.Eventually("the alerts", func() bool { return len(r.Alerts(open)) >= len(accounts) })
	from := time.Now()
	time.Sleep(6 * time.Second)
	for account, b := range accounts {
		assert.Less(t, len(account.Record().Since(from).Until(from.Add(6*time.Second)).Calls), 6, account.ID)
		assert.Equal(t, b.state, account.Stats().GetState())
		assert.Contains(t, account.Stats().GetCause(), b.words)
		alerts := list(r.REST("GET /v1/polling-failure-alerts?account="+account.ID, nil), "alerts")
		require.Len(t, alerts, 1)
		assert.Subset(t, alerts[0], JSON{"kind": b.kind.String(), "iccid": "", "state": "ALERT_STATE_OPEN"})
		assert.Contains(t, alerts[0]["last_error"], b.words)
		if b.behaviour.RefuseCredentials {
			assert.Zero(t, failingCards(t, r, account))
		}
		account.Adjust(func(b *Behaviour) { *b = Behaviour{} })
	}
	for account := range accounts {
		account.AwaitState(healthy)
		account.AwaitCalls(50)
	}
	r.Eventually("the alerts to recover", func() bool { return len(r.Alerts(recovered)) == len(accounts) })
	assert.Len(t, r.Alerts(0), len(accounts))
}

func TestRotatingCredentials(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1})
	account := r.Account("a", JSON{"connector": "jasper", "qps": 20, "max_concurrent_calls": 0}, Behaviour{})
	iccids := account.Add(20)
	account.AwaitCalls(5)
	account.SetCredentials(map[string]string{"api_key": "second"})
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_CREDENTIALS_REFUSED)
	account.Patch(JSON{"credentials": JSON{"api_key": "second"}})
	account.AwaitPolled(time.Now(), iccids...)

	// Calls under way with the old key are refused only after the new one is in place.
	account.Adjust(func(b *Behaviour) { b.Latency = 2 * time.Second })
	account.SetCredentials(map[string]string{"api_key": "third"})
	account.AwaitCalls(5)
	account.Patch(JSON{"credentials": JSON{"api_key": "third"}})
	account.AwaitPolled(time.Now(), iccids...)
	assert.Equal(t, healthy, account.Stats().GetState())
	assert.Zero(t, failingCards(t, r, account))
}

func TestARunOfBadCardsDoesNotKeepTheBreakerOpen(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"paused": true}, Behaviour{})
	r.Config(JSON{"card_status_check_interval": hour})
	for _, iccid := range account.Add(60) {
		account.AddFault(Fault{ICCID: iccid, Effect: simulator.FailCall})
	}
	good := account.Add(600)
	account.AwaitLoaded()
	account.Patch(JSON{"paused": false})
	account.AwaitPolled(time.Time{}, good...)
	assert.Equal(t, 60, failingCards(t, r, account))
}

func TestOneGoodCardAmongManyBadIsFoundByAProbe(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(100)
	good, bad := iccids[0], iccids[1:]
	account.AwaitPolled(time.Time{}, iccids...)
	for _, iccid := range bad {
		account.AddFault(Fault{ICCID: iccid, Effect: simulator.FailCall})
	}
	// The limiter's pace makes this the latest read.
	r.REST("POST /v1/checks:request", JSON{"scene": "manual", "iccids": []string{good}, "wait_seconds": 30})
	r.Request("device_operation", bad...)
	r.Eventually("the bad cards to be found out", func() bool { return failingCards(t, r, account) == len(bad) })
	account.AwaitState(healthy)
}

func TestASmallAccountsCarrierCanBeDown(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	r.Account("few", nil, Behaviour{Down: true}).Add(5)
	r.Account("batched", JSON{"batch_size": 50}, Behaviour{Down: true}).Add(150)
	r.Eventually("the alerts", func() bool { return len(r.Alerts(open)) == 2 })
	for _, alert := range r.Alerts(open) {
		assert.Equal(t, pb.AlertKind_ALERT_KIND_CARRIER_DOWN, alert.GetKind())
	}
}

func TestOneCardsRefusalIsThatCardsFailure(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	var forbidden atomic.Value
	account := r.AccountBehind("a", nil, func(server *http.Server) {
		carrier := server.Handler
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			if iccid, ok := forbidden.Load().(string); ok && strings.Contains(string(body), iccid) {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			request.Body = io.NopCloser(bytes.NewReader(body))
			carrier.ServeHTTP(w, request)
		})
	})
	iccids := account.Add(2)
	account.AwaitPolled(time.Time{}, iccids...)
	forbidden.Store(iccids[1])
	r.Request("device_operation", iccids[1])
	r.Eventually("the failure", func() bool { return strings.Contains(r.State(iccids[1]).GetChecks()[0].GetLastError(), "403") })
	account.AwaitState(healthy)
	assert.Greater(t, len(account.Record().ByCard()[iccids[0]]), 1, "the other card vouches for the credentials")
}

func TestAFailingCardBacksOffAlertsOnceAndRecovers(t *testing.T) {
	r := start(t)
	r.Set("polling.failure.backoff_seconds", "1,3,2")
	r.Set("polling.failure.card_alert_threshold", "3")
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	account.AddFault(Fault{ICCID: iccid, Kind: simulator.Usage, Effect: simulator.Fail})
	r.Config(JSON{"card_status_check_interval": 1, "carddata_check_interval": hour})
	r.Eventually("five failures", func() bool { return len(r.Alerts(open)) > 0 && r.Alerts(open)[0].GetConsecutiveFailures() >= 5 })

	calls := account.Record().Of(simulator.Usage).Calls
	for i, delay := range []float64{1, 3, 2, 2} {
		assert.InDelta(t, delay+0.45, calls[i+1].Start.Sub(calls[i].Start).Seconds(), 0.45, "retry %d", i+1)
	}
	assert.GreaterOrEqual(t, len(account.Record().Of(simulator.Status).Calls), 7, "its other check keeps its interval")
	alerts := list(r.REST("GET /v1/polling-failure-alerts", nil), "alerts")
	require.Len(t, alerts, 1)
	assert.Subset(t, alerts[0], JSON{"account": "a", "iccid": iccid, "check": "CHECK_TYPE_CARDDATA"})
	assert.NotEmpty(t, alerts[0]["last_error"])
	path := fmt.Sprint("/v1/polling-failure-alerts/", alerts[0]["id"])
	assert.Subset(t, r.REST("POST "+path+":handle", JSON{"note": "asked the carrier"}), JSON{"state": "ALERT_STATE_HANDLED", "note": "asked the carrier"})
	account.AwaitCalls(4)

	account.ClearFaults()
	r.Eventually("recovery", func() bool { return r.REST("GET "+path, nil)["state"] == "ALERT_STATE_RECOVERED" })
	events := r.Events(pb.EventType_EVENT_TYPE_ALERT_OPENED, pb.EventType_EVENT_TYPE_ALERT_RECOVERED)
	require.Len(t, events, 2)
	assert.EqualValues(t, 3, events[0].GetAlert().GetConsecutiveFailures())
	assert.Equal(t, alerts[0]["id"], fmt.Sprint(events[0].GetAlert().GetId()))
	r.Refuses(404, "POST /v1/polling-failure-alerts/999:handle", JSON{}, "999")
}

func TestManyFailingCardsAlertTheirAccount(t *testing.T) {
	r := start(t)
	r.Set("polling.failure.backoff_seconds", "1")
	r.Set("polling.failure.card_alert_threshold", "2")
	r.Set("polling.failure.account_alert_threshold", "20")
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	account.AddFault(Fault{Effect: simulator.Fail})
	iccids := account.Add(25)
	r.Eventually("the alerts", func() bool { return len(r.Alerts(open)) == 26 })
	assert.Equal(t, healthy, account.Stats().GetState(), "cards' own errors never open the breaker")
	assert.Len(t, r.REST("GET /v1/polling-failure-alerts?kind=ALERT_KIND_MANY_CARDS", nil)["alerts"], 1)

	r.REST("DELETE /v1/iot-cards/"+iccids[0], nil)
	assert.Equal(t, iccids[0], r.Alerts(recovered)[0].GetIccid())
	assert.Equal(t, 24.0, r.REST("POST /v1/polling-failure-alerts:batchHandle", JSON{"account": "a", "check": "CHECK_TYPE_CARD_STATUS"})["handled"])
	summary := r.REST("GET /v1/polling-failure-alerts:summary", nil)
	assert.Subset(t, summary, JSON{"open": "1", "handled": "24"})
	assert.Subset(t, list(summary, "groups")[0], JSON{"account": "a", "check": "CHECK_TYPE_CARD_STATUS", "handled": "24"})
	r.Refuses(400, "POST /v1/polling-failure-alerts:batchHandle", JSON{}, "ids", "account")

	account.ClearFaults()
	r.Eventually("all to recover", func() bool { return len(r.Alerts(recovered)) == 26 })
	assert.Empty(t, r.REST("GET /v1/polling-failure-alerts:summary", nil)["groups"])
}

func TestAMaintenanceWindowHasNoCallsAndNoAlerts(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1})
	tokyo := time.Now().UTC().Add(9 * time.Hour)
	window := tokyo.Add(-time.Hour).Format("15:04-") + tokyo.Add(time.Hour).Format("15:04")
	account := r.Account("a", JSON{"time_zone": "Asia/Tokyo", "maintenance_window": window}, Behaviour{Down: true})
	iccids := account.Add(50)
	assert.Contains(t, r.Request("manual", iccids[0])[0].GetHeldBecause(), "maintenance")
	assert.Empty(t, account.Watch(2*time.Second).Calls)
	assert.Equal(t, pb.AccountState_ACCOUNT_STATE_MAINTENANCE, account.Stats().GetState())
	assert.Empty(t, r.Alerts(0))

	account.Adjust(func(b *Behaviour) { b.Down = false })
	account.Patch(JSON{"time_zone": "UTC"})
	account.AwaitPolled(time.Time{}, iccids...)
}

func TestOneDeadEndpointDoesNotKeepTheBreakerOpen(t *testing.T) {
	r := start(t)
	r.Config(everyCheck)
	account := r.Account("a", nil, Behaviour{Down: true})
	account.Add(1000)
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN)
	account.AddFault(Fault{Kind: simulator.Status, Effect: simulator.FailCall})
	account.Adjust(func(b *Behaviour) { b.Down = false })
	r.Eventually("the other checks", func() bool { return len(account.Record().With(simulator.Answered).Calls) > 100 })
}

func TestAnAlertRecoversWhenItsCheckIsPolledNoMore(t *testing.T) {
	r := start(t)
	r.Set("polling.failure.card_alert_threshold", "1")
	account := r.Account("a", nil, Behaviour{})
	account.AddFault(Fault{Kind: simulator.Usage, Effect: simulator.Fail})
	config := r.Config(JSON{"card_status_check_interval": 1, "carddata_check_interval": hour})
	iccids := account.Add(3)
	r.Eventually("the alerts", func() bool { return len(r.Alerts(open)) == 3 })
	setStatus(account, iccids[0], card.StatusTerminated)
	r.REST("PATCH /v1/iot-cards/"+iccids[1], JSON{"polling_enabled": false})
	r.Eventually("both to recover", func() bool { return len(r.Alerts(recovered)) == 2 })
	r.REST(fmt.Sprint("PATCH /v1/polling-configs/", config), JSON{"carddata_check_interval": 0})
	r.Eventually("the third to recover", func() bool { return len(r.Alerts(recovered)) == 3 })
	account.ClearFaults()
	r.REST(fmt.Sprint("PATCH /v1/polling-configs/", config), JSON{"carddata_check_interval": hour})
	r.Eventually("the read that is still owed", func() bool { return r.Card(iccids[2]).UsedBytes != nil })
}

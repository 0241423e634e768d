package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/test/rig"
)

func TestThreeExecutorsFillTheQuotaAndNeverExceedIt(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 3})
	r.Config(JSON{"card_status_check_interval": hour, "carddata_check_interval": hour})
	for name, latency := range map[string]time.Duration{"fast": 20 * time.Millisecond, "slow": 2 * time.Second} {
		account := r.Account(name, nil, Behaviour{Latency: latency})
		account.Add(10_000)
		account.AwaitCalls(50)
		assertFullRate(t, account, 100)
		account.Patch(JSON{"paused": true})
		assert.Empty(t, account.Record().Overlaps(0))
	}
}

func TestAChangedLimitAppliesWithoutARestart(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 2})
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	account.Add(3000)
	account.AwaitCalls(10)
	account.Patch(JSON{"qps": 20})
	account.AwaitCalls(10)
	assertFullRate(t, account, 20)

	account.Patch(JSON{"qps": 2.5})
	account.AwaitCalls(2)
	record := account.Watch(3 * time.Second)
	assert.LessOrEqual(t, record.Rate().Most, 3, "a fractional limit is rounded up")
	assert.InDelta(t, 7, len(record.Calls), 1)
}

func TestAHangingCarrierDoesNotSlowAnother(t *testing.T) {
	r := rig.Start(t, rig.Options{})
	r.Config(JSON{"card_status_check_interval": hour})
	hung, sound := r.Account("hung", nil, Behaviour{Hang: true}), r.Account("sound", nil, Behaviour{})
	hung.Add(5000)
	sound.Add(5000)
	hung.AwaitCalls(50)
	assertFullRate(t, sound, 100)
}

func TestCapsOnSimultaneousWork(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	r.Config(JSON{"card_status_check_interval": hour})
	slow := Behaviour{Latency: 200 * time.Millisecond}
	slots := r.Account("slots", JSON{"max_concurrent_calls": 2}, slow)
	capped, inFlight := r.Account("capped", nil, slow), r.Account("in-flight", nil, slow)
	r.REST("PATCH /v1/polling-carrier-params/capped", JSON{"execution_cap": 3})
	params := r.REST("PATCH /v1/polling-carrier-params/in-flight", JSON{"max_in_flight": 2})
	assert.Equal(t, JSON{"account": "in-flight", "execution_cap": 0.0, "max_in_flight": 2.0, "priority_share": 0.5}, params)

	for account, most := range map[*rig.Account]int{slots: 2, capped: 3, inFlight: 4} {
		account.AwaitPolled(time.Time{}, account.Add(30)...)
		assert.Equal(t, most, account.Record().PeakConcurrent(0), account.ID)
	}
	r.Refuses(400, "PATCH /v1/polling-carrier-params/capped", JSON{"priority_share": 1.5}, "priority_share")
	r.Refuses(404, "PATCH /v1/polling-carrier-params/nobody", JSON{"execution_cap": 1}, "nobody")
}

func TestBatchesAreFullUnderBacklog(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1, "carddata_check_interval": 3, "realname_check_interval": 7, "package_check_interval": 11})
	account := r.Account("a", JSON{"batch_size": 50, "qps": 50}, Behaviour{})
	account.Add(2020)
	account.AwaitCalls(400)
	cards, calls := 0, account.Record().Calls
	for _, call := range calls {
		cards += len(call.ICCIDs)
		assert.LessOrEqual(t, len(call.ICCIDs), 50)
	}
	t.Logf("%.1f cards a call", float64(cards)/float64(len(calls)))
	assert.GreaterOrEqual(t, cards/len(calls), 45)
	assert.Empty(t, account.Record().Overlaps(0))
}

func TestAnAccountWith600000CardsDueKeepsDispatching(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("huge", JSON{"paused": true}, Behaviour{})
	account.Add(600_000)
	account.AwaitLoaded()
	assert.EqualValues(t, 600_000, account.Stats().GetLanes()[2].GetDue())
	assert.Zero(t, account.TotalCalls(), "a paused account makes no call")
	account.Patch(JSON{"paused": false})
	account.AwaitCalls(200)
}

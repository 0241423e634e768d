package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

var everyCheck = JSON{
	"card_status_check_interval": hour, "carddata_check_interval": hour, "realname_check_interval": hour,
	"package_check_interval": hour, "protect_check_interval": hour,
}

func TestANewInstallationPollsStatusAndUsage(t *testing.T) {
	r := start(t, rig.Options{KeepDefaultConfig: true})
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	r.Eventually("the usage", func() bool { return r.Card(iccid).UsedBytes != nil })

	stored, truth := r.REST("GET /v1/iot-cards/"+iccid, nil), simulator.NewCard(iccid)
	assert.Equal(t, "CARD_STATUS_ACTIVE", stored["status"])
	assert.Equal(t, fmt.Sprint(truth.UsedBytes), stored["used_bytes"])
	assert.NotEmpty(t, stored["status_read_at"])
	assert.NotContains(t, stored, "realname", "a value never read is absent")
	check := list(r.REST("GET /v1/iot-cards/"+iccid+"/polling-state", nil), "checks")[0]
	assert.Subset(t, check, JSON{"check": "CHECK_TYPE_CARD_STATUS", "interval_seconds": 21600.0, "config_id": 1.0, "consecutive_failures": 0.0})
	state := r.State(iccid).GetChecks()[0]
	assert.InEpsilon(t, 21600, state.GetNextDueAt().AsTime().Sub(state.GetLastCheckedAt().AsTime()).Seconds(), 0.05)
	assert.Len(t, account.Record().Calls, 2, "reading a card calls no carrier")
}

func TestStepsFollowTheConfiguredOrder(t *testing.T) {
	r := start(t)
	r.Config(everyCheck)
	account := r.Account("a", nil, Behaviour{Latency: 10 * time.Millisecond})
	order := func() []simulator.Kind {
		iccid := account.Add(1)[0]
		r.Eventually("the task to end", func() bool { return r.State(iccid).GetChecks()[4].GetLastSuccessAt() != nil })
		return kinds(account.Record().For(iccid).Calls)
	}
	assert.Equal(t, []simulator.Kind{"card_status", "carddata", "realname", "package"}, order(), "protect reuses the status")
	r.Set("polling.task.step_order", "package,realname")
	assert.Equal(t, []simulator.Kind{"package", "realname", "card_status", "carddata"}, order())
	account.Adjust(func(b *Behaviour) { b.AllValues = true })
	assert.Equal(t, []simulator.Kind{"package"}, order(), "one reply settles every value that it holds")
	assert.Empty(t, account.Record().Overlaps(0))
	r.Refuses(400, "PUT /v1/system-configs/polling.task.step_order", JSON{"value": "package,sms"}, "sms")
}

func TestAFailedStepStopsNothingAndChangesNothing(t *testing.T) {
	r := start(t)
	r.Set("polling.task.step_timeout_seconds", "1")
	r.Set("polling.failure.backoff_seconds", "1")
	account := r.Account("a", nil, Behaviour{})
	r.Config(JSON{"card_status_check_interval": 1, "carddata_check_interval": 1, "realname_check_interval": 1})
	effects := []simulator.Effect{simulator.Fail, simulator.Omit, simulator.FailCall, simulator.Hang}
	iccids := account.Add(len(effects))
	for i, iccid := range iccids {
		r.Eventually("a first reading", func() bool { return r.Card(iccid).Realname != nil })
		account.AddFault(Fault{ICCID: iccid, Kind: simulator.Usage, Effect: effects[i]})
		account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes, c.Realname = 1, false })
	}
	for i, iccid := range iccids {
		r.Eventually("the next step's value", func() bool { return !r.Card(iccid).GetRealname() })
		r.Eventually("two failures", func() bool { return r.State(iccid).GetChecks()[1].GetConsecutiveFailures() >= 2 })
		checks := r.State(iccid).GetChecks()
		assert.NotEmpty(t, checks[1].GetLastError(), effects[i])
		assert.Zero(t, checks[0].GetConsecutiveFailures(), effects[i])
		assert.Equal(t, simulator.NewCard(iccid).UsedBytes, r.Card(iccid).GetUsedBytes(), effects[i])
	}
	account.ClearFaults()
	for _, iccid := range iccids {
		r.Eventually("recovery", func() bool { return r.Card(iccid).GetUsedBytes() == 1 })
		assert.Zero(t, r.State(iccid).GetChecks()[1].GetConsecutiveFailures())
	}
	assert.Empty(t, account.Record().Overlaps(hangUpSlack))
}

func TestOneBadCardStopsFailingItsBatchMates(t *testing.T) {
	r := start(t)
	r.Set("polling.failure.backoff_seconds", "1")
	account := r.Account("a", JSON{"batch_size": 50}, Behaviour{})
	iccids := account.Add(50)
	account.AddFault(Fault{ICCID: iccids[0], Effect: simulator.FailCall})
	r.Config(JSON{"card_status_check_interval": hour})
	account.AwaitPolled(time.Time{}, iccids[1:]...)
	assert.Nil(t, r.Card(iccids[0]).Status)
}

func TestEveryMatchingConfigContributes(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	r.Config(JSON{"name": "empty", "priority": 1, "card_status_check_interval": nil, "carddata_check_interval": 0})
	suspended := r.Config(JSON{"priority": 25, "card_condition": "CARD_CONDITION_SUSPENDED", "card_status_check_interval": 600})
	active := r.Config(JSON{"priority": 30, "card_condition": "CARD_CONDITION_ACTIVE", "card_status_check_interval": 1})
	usage := r.Config(JSON{"priority": 40, "category": "meter", "carddata_check_interval": 900})
	r.Config(JSON{"priority": 2, "carddata_check_interval": 5, "disabled": true})
	iccid, other := account.AddIn("meter", 1)[0], account.Add(1)[0]

	gets := func(iccid string, check card.Check, config, seconds int32) func() bool {
		return func() bool {
			state := r.State(iccid).GetChecks()[check]
			return state.GetConfigId() == config && state.GetIntervalSeconds() == seconds
		}
	}
	r.Eventually("the unknown status to be read, and matched", gets(iccid, card.CheckStatus, active, 1))
	setStatus(account, iccid, card.StatusSuspended)
	r.Eventually("the suspended config", gets(iccid, card.CheckStatus, suspended, 600))
	assert.True(t, gets(iccid, card.CheckUsage, usage, 900)(), "two configs that set different checks both apply")
	assert.True(t, gets(other, card.CheckUsage, 0, 0)(), "another category does not match")
	assert.Empty(t, account.Watch(1500*time.Millisecond).For(iccid).Calls)

	changedAt := time.Now()
	r.REST(fmt.Sprintf("PATCH /v1/polling-configs/%d", suspended), JSON{"card_status_check_interval": 1})
	account.AwaitPolled(changedAt, iccid)

	setStatus(account, iccid, card.StatusTerminated)
	r.Config(JSON{"priority": 50, "card_status_check_interval": 1})
	r.Eventually("a terminated card to be checked daily", func() bool { return r.State(iccid).GetChecks()[0].GetIntervalSeconds() == 86400 })
	assert.True(t, gets(iccid, card.CheckUsage, 0, 0)())
}

func TestPollingOffDeletingAndMoving(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1})
	from, to := r.Account("from", nil, Behaviour{Latency: time.Second}), r.Account("to", nil, Behaviour{})
	iccids := from.Add(3)
	off, deleted, moved := iccids[0], iccids[1], iccids[2]
	from.AwaitPolled(time.Time{}, iccids...)

	r.REST("PATCH /v1/iot-cards/"+off, JSON{"polling_enabled": false})
	r.REST("DELETE /v1/iot-cards/"+deleted, nil)
	r.Refuses(404, "GET /v1/iot-cards/"+deleted, nil, deleted)
	r.Refuses(404, "GET /v1/iot-cards/"+deleted+"/polling-state", nil, deleted)
	move := JSON{"cards": []JSON{{"iccid": moved, "account": "to"}}}
	r.Refuses(400, "POST /v1/iot-cards:batchUpsert", move, "cards[0].account", "allow_move")
	r.Eventually("a call to be under way", func() bool { return r.State(moved).GetLease().GetRunning() })
	move["allow_move"] = true
	r.REST("POST /v1/iot-cards:batchUpsert", move)
	to.AwaitPolled(time.Time{}, moved)

	old := from.Record().For(moved).Calls
	require.False(t, old[len(old)-1].End.IsZero())
	assert.True(t, old[len(old)-1].End.Before(to.Record().Calls[0].Start), "the old account's call ends first")
	r.Eventually("the old account to fall silent", func() bool { return from.Stats().GetLeasedCards() == 0 })
	assert.Empty(t, from.Watch(1500*time.Millisecond).Calls)
	assert.EqualValues(t, 1, from.Stats().GetUnscheduledCards())
	assert.Equal(t, pb.CardStatus_CARD_STATUS_ACTIVE, r.Card(moved).GetStatus())

	onAt := time.Now()
	r.REST("PATCH /v1/iot-cards/"+off, JSON{"polling_enabled": true})
	from.AwaitPolled(onAt, off)
}

func TestEachConnectorPollsStopsAndResumes(t *testing.T) {
	r := start(t)
	r.Config(everyCheck)
	accounts := map[*rig.Account]string{}
	for _, connector := range simulator.Formats() {
		account := r.Account(connector, JSON{"connector": connector, "qps": 10, "min_command_gap_seconds": 0}, Behaviour{})
		accounts[account] = account.Add(1)[0]
	}
	for account, iccid := range accounts {
		r.Eventually(account.ID+" to be polled", func() bool { return r.State(iccid).GetChecks()[4].GetLastSuccessAt() != nil })
		for _, check := range r.State(iccid).GetChecks() {
			assert.Empty(t, check.GetLastError(), "%s: a check that a connector lacks is no failure", account.ID)
		}
		for action, status := range []card.Status{card.StatusSuspended, card.StatusActive} {
			command := r.REST("POST /v1/iot-cards/"+iccid+[]string{":stop", ":resume"}[action], JSON{})
			assert.Equal(t, confirmed, r.AwaitCommand(command["id"].(string)).GetState(), account.ID)
			truth, _ := account.Card(iccid)
			assert.Equal(t, status, truth.Status, account.ID)
		}
		assert.InEpsilon(t, simulator.NewCard(iccid).UsedBytes, r.Card(iccid).GetUsedBytes(), 0.01, account.ID)
	}
}

func TestAnMSISDNIsLookedUpOnceThoughTheCallThenFails(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", JSON{"connector": "telecom"}, Behaviour{})
	account.AddFault(Fault{Kind: simulator.Status, Effect: simulator.FailCall})
	iccid := account.Add(1)[0]
	r.Eventually("the MSISDN", func() bool { return r.Card(iccid).GetMsisdn() != "" })
	assert.NotEmpty(t, r.State(iccid).GetChecks()[0].GetLastError())
	assert.Len(t, account.Record().Of(simulator.Lookup).Calls, 1)
}

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

// overLimit adds a card that has just been read past its limit.
func overLimit(r *rig.Rig, account *rig.Account) string {
	iccid := rig.NewICCIDs(1)[0]
	r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{
		"iccid": iccid, "account": account.ID, "usage_limit_bytes": 1000, "used_bytes": 1500,
		"last_checks": []JSON{{"check": "CHECK_TYPE_CARDDATA", "at": time.Now()}},
	}}})
	return iccid
}

func awaitCommandsEnded(r *rig.Rig, n int) {
	r.T.Helper()
	r.Eventually(fmt.Sprint(n, " commands to end"), func() bool { return len(r.Events(pb.EventType_EVENT_TYPE_COMMAND_FINISHED)) == n })
}

func readNow(r *rig.Rig, iccid, check string) {
	r.REST("POST /v1/checks:request", JSON{"scene": "manual", "iccids": []string{iccid}, "checks": []string{check}})
}

func TestABurningCardIsCaughtStoppedOnceAndResumed(t *testing.T) {
	r := start(t)
	r.Set("polling.usage.min_interval_seconds", "1")
	account := r.Account("a", JSON{"auto_stop": true, "time_zone": zoneAtNoon()}, Behaviour{})
	const limit = 1 << 30
	iccids := rig.NewICCIDs(10_001)
	burning, justNow := iccids[0], []JSON{{"check": "CHECK_TYPE_CARDDATA", "at": time.Now()}}
	for some := range slices.Chunk(iccids, 5000) {
		var cards []JSON
		for _, iccid := range some {
			cards = append(cards, JSON{"iccid": iccid, "account": "a", "usage_limit_bytes": limit, "used_bytes": 0, "last_checks": justNow})
		}
		r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": cards})
	}
	r.Config(JSON{"carddata_check_interval": hour})
	// It burns a tenth of its limit a second. One ordinary read shows that, and the rest must follow unasked.
	began := time.Now()
	burn := func() { use(account, burning, int64(limit*(0.3+time.Since(began).Seconds()/10))) }
	burn()
	r.Request("order_paid", burning)
	r.Eventually("the stop", func() bool {
		burn()
		return statusAt(account, burning) == card.StatusSuspended
	})
	assert.Less(t, time.Since(began), 20*time.Second, "its interval is an hour")
	assert.Len(t, account.Record().ByCard(), 1, "the idle cards cost nothing")
	r.Eventually("the stop to be confirmed", func() bool { return r.Card(burning).GetOpenCommandId() == "" })
	assert.True(t, r.Card(burning).GetAutoStopped())

	r.REST("PATCH /v1/iot-cards/"+burning, JSON{"usage_limit_bytes": limit + 1})
	account.Watch(1200 * time.Millisecond)
	r.REST("PATCH /v1/iot-cards/"+burning, JSON{"usage_limit_bytes": 100 * limit})
	r.Eventually("the resume", func() bool { return statusAt(account, burning) == card.StatusActive })
	assert.Equal(t, []simulator.Kind{"stop", "resume"}, kinds(account.Record().Of(simulator.Stop, simulator.Resume).Calls))
}

func TestAutomaticStopResumesOnlyWhatItStopped(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1, "carddata_check_interval": 1})
	account := r.Account("a", JSON{"auto_stop": true, "auto_stop_max_share": 1, "time_zone": zoneAtNoon()}, Behaviour{})
	iccids := account.Add(5)
	byCarrier, byUserToo, overruled, corrected, nextCycle := iccids[0], iccids[1], iccids[2], iccids[3], iccids[4]
	setStatus(account, byCarrier, card.StatusSuspended)
	for _, iccid := range iccids {
		r.Eventually("a reading", func() bool { return r.Card(iccid).UsedBytes != nil })
		r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000})
	}
	for _, iccid := range iccids[1:] {
		r.Eventually("the stop", func() bool { return r.Card(iccid).GetAutoStopped() && r.Card(iccid).GetOpenCommandId() == "" })
	}
	r.AwaitCommand(order(r, "stop", byUserToo))
	r.AwaitCommand(order(r, "resume", overruled))
	use(account, corrected, 1)
	for _, iccid := range []string{byCarrier, byUserToo} {
		r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 0})
	}
	var resumeAt time.Time
	sql(t, r, "SELECT auto_resume_at FROM tb_iot_card WHERE iccid = '"+nextCycle+"'", &resumeAt)
	assert.InDelta(t, 29.5, resumeAt.Sub(r.Card(nextCycle).GetCycleStart().AsTime()).Hours()/24, 1.5)
	sql(t, r, "UPDATE tb_iot_card SET auto_resume_at = now() WHERE iccid = '"+nextCycle+"'")
	r.Eventually("the next cycle's resume", func() bool { return statusAt(account, nextCycle) == card.StatusActive })
	account.AwaitCalls(20)
	for iccid, want := range map[string]card.Status{
		byCarrier: card.StatusSuspended, byUserToo: card.StatusSuspended, corrected: card.StatusSuspended, overruled: card.StatusActive,
	} {
		assert.Equal(t, want, statusAt(account, iccid), slices.Index(iccids, iccid))
	}
}

func TestAutomaticStopTrustsNoOldStatus(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"auto_stop": true, "time_zone": zoneAtNoon()}, Behaviour{})
	iccid := account.Add(1)[0]
	readNow(r, iccid, "CHECK_TYPE_CARD_STATUS")
	r.Eventually("the status", func() bool { return r.Card(iccid).GetStatus() == pb.CardStatus_CARD_STATUS_ACTIVE })
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000})

	setStatus(account, iccid, card.StatusSuspended)
	use(account, iccid, 1500)
	account.AddFault(Fault{Kind: simulator.Status, Effect: simulator.Fail, Times: 1})
	readNow(r, iccid, "CHECK_TYPE_CARDDATA")
	awaitCommandsEnded(r, 1)
	assert.Empty(t, account.Record().Of(simulator.Stop).Calls)
	assert.False(t, r.Card(iccid).GetAutoStopped(), "another's suspension is not for automatic stop to undo")

	account.AddFault(Fault{Kind: simulator.Stop, Effect: simulator.Unknown})
	setStatus(account, iccid, card.StatusActive)
	readNow(r, iccid, "CHECK_TYPE_CARD_STATUS")
	awaitCommandsEnded(r, 2)
	assert.False(t, r.Card(iccid).GetAutoStopped())

	account.ClearFaults()
	use(account, iccid, 2000)
	readNow(r, iccid, "CHECK_TYPE_CARDDATA")
	awaitCommandsEnded(r, 3)
	assert.Equal(t, card.StatusSuspended, statusAt(account, iccid))
	assert.True(t, r.Card(iccid).GetAutoStopped())
	entries := list(r.REST("GET /v1/audit-log?target="+iccid, nil), "entries")
	assert.Subset(t, entries[0], JSON{"actor": "automatic stop", "method": "StopCard", "reason": "the usage limit was reached"})
}

func TestAutomaticStopOwnsItsStopThoughRedisLosesIt(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"auto_stop": true, "paused": true, "time_zone": zoneAtNoon()}, Behaviour{})
	iccid := overLimit(r, account)
	r.Eventually("the stop", func() bool { return r.Card(iccid).GetOpenCommandId() != "" })
	stop := r.Card(iccid).GetOpenCommandId()
	// It is as if the stop had been sent, and Redis had lost that before PostgreSQL heard.
	setStatus(account, iccid, card.StatusSuspended)
	r.FlushRedis()
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_PAUSED)
	account.AwaitLoaded()
	account.Patch(JSON{"paused": false})
	assert.Equal(t, confirmed, r.AwaitCommand(stop).GetState())
	assert.True(t, r.Card(iccid).GetAutoStopped())
}

func TestAutomaticStopOwnsItsStopThoughAStatusLags(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"auto_stop": true, "time_zone": zoneAtNoon()}, Behaviour{})
	iccid := overLimit(r, account)
	awaitCommandsEnded(r, 1)

	// Automatic stop is kept from acting until the carrier has caught up.
	account.Patch(JSON{"auto_stop": false})
	setStatus(account, iccid, card.StatusActive)
	readNow(r, iccid, "CHECK_TYPE_CARD_STATUS")
	r.Eventually("the old status", func() bool { return r.Card(iccid).GetStatus() == pb.CardStatus_CARD_STATUS_ACTIVE })
	setStatus(account, iccid, card.StatusSuspended)
	account.Patch(JSON{"auto_stop": true})
	awaitCommandsEnded(r, 2)
	assert.True(t, r.Card(iccid).GetAutoStopped())
}

func TestAutomaticStopResumesWhenTheCycleIsMovedUp(t *testing.T) {
	r := start(t)
	name := zoneAtNoon()
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	today := time.Now().In(zone).Day()
	account := r.Account("a", JSON{"auto_stop": true, "time_zone": name, "cycle_start_day": today%27 + 1}, Behaviour{})
	iccid := overLimit(r, account)
	awaitCommandsEnded(r, 1)
	require.Equal(t, card.StatusSuspended, statusAt(account, iccid))

	account.Patch(JSON{"cycle_start_day": today})
	use(account, iccid, 0)
	readNow(r, iccid, "CHECK_TYPE_CARDDATA")
	awaitCommandsEnded(r, 2)
	assert.Equal(t, card.StatusActive, statusAt(account, iccid))
}

func TestAutomaticStopHoldsRatherThanCutOffAFleet(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"auto_stop": true, "batch_size": 50, "paused": true, "time_zone": zoneAtNoon()}, Behaviour{})
	var cards []JSON
	for _, iccid := range rig.NewICCIDs(100) {
		cards = append(cards, JSON{"iccid": iccid, "account": "a", "usage_limit_bytes": 1000})
	}
	r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": cards})
	r.Config(JSON{"carddata_check_interval": hour})
	account.AwaitLoaded()
	account.Patch(JSON{"paused": false})
	r.Eventually("the alert", func() bool { return len(r.Alerts(open)) == 1 })
	assert.Equal(t, pb.AlertKind_ALERT_KIND_AUTO_STOP_HELD, r.Alerts(open)[0].GetKind())
	assert.Empty(t, account.Record().Of(simulator.Stop).Calls)

	account.Patch(JSON{"auto_stop_max_share": 1})
	r.Eventually("the stops", func() bool { return len(account.Record().Of(simulator.Stop).Calls) == 100 && len(r.Alerts(open)) == 0 })
}

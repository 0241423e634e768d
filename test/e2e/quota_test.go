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

// zoneAtNoon is one in which no day, month or cycle turns during a test.
func zoneAtNoon() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }

func meanPeriod(record simulator.Record, iccids []string) float64 {
	var total time.Duration
	gaps, byCard := 0, record.ByCard()
	for _, iccid := range iccids {
		if calls := byCard[iccid]; len(calls) > 1 {
			total, gaps = total+calls[len(calls)-1].Start.Sub(calls[0].Start), gaps+len(calls)-1
		}
	}
	return total.Seconds() / float64(gaps)
}

func TestOverloadStretchesIntervalsByOneFactor(t *testing.T) {
	r := rig.Start(t, rig.Options{})
	r.Config(JSON{"category": "often", "card_status_check_interval": 1})
	r.Config(JSON{"category": "seldom", "card_status_check_interval": 4})
	account := r.Account("a", nil, Behaviour{})
	often, seldom := account.AddIn("often", 150), account.AddIn("seldom", 560)
	capacity := account.Stats().GetCapacity()
	assert.InDelta(t, 290, capacity.GetDemandQps(), 0.01)
	assert.InDelta(t, 3, capacity.GetLoad(), 0.05)
	assert.InDelta(t, 12, capacity.GetIntervals()[1].GetExpectedSeconds(), 0.2)

	account.AwaitPolled(time.Time{}, seldom...)
	from := time.Now()
	assertFullRate(t, account, 100)
	account.AwaitCalls(1500)
	record := account.Record().Since(from)
	t.Logf("every %.1f s and every %.1f s", meanPeriod(record, often), meanPeriod(record, seldom))
	assert.InDelta(t, 4, meanPeriod(record, seldom)/meanPeriod(record, often), 0.8)
	assert.Greater(t, account.Stats().GetStretch(), 2.0)

	account.Patch(JSON{"qps": 1000})
	r.Eventually("intervals to return", func() bool { return account.Stats().GetStretch() < 1.1 })
}

func TestAFirstSweepDoesNotStarveTheCardsAlreadyThere(t *testing.T) {
	r := start(t)
	r.Config(JSON{"category": "old", "card_status_check_interval": 1})
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	old := account.AddIn("old", 10)
	account.AwaitPolled(time.Time{}, old...)
	account.Add(50_000)
	account.AwaitCalls(100)
	for range 2 {
		account.AwaitPolled(time.Now(), old...)
	}
}

func TestADailyQuotaHoldsAcrossAFlushAndKeepsItsReserve(t *testing.T) {
	r := start(t)
	const quota = 200
	r.Config(JSON{"card_status_check_interval": 1})
	account := r.Account("a", JSON{"qps": 40, "daily_quota": quota, "quota_reserve": 0.4, "time_zone": zoneAtNoon()}, Behaviour{})
	iccids := account.Add(300)
	account.AwaitPolled(time.Time{}, iccids[0])
	assert.Empty(t, account.Watch(time.Second).Calls, "routine polling is spread over the day")
	assert.Contains(t, r.State(iccids[150]).GetWaitingFor(), "routine calls an hour")

	r.REST("POST /v1/checks:trigger", JSON{"filter": JSON{}, "checks": []string{"CHECK_TYPE_CARD_STATUS"}})
	account.AwaitCalls(40)
	r.FlushRedis()
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_QUOTA_SPENT)
	awaitIdle(r, account)
	assert.Equal(t, confirmed, r.AwaitCommand(order(r, "resume", iccids[299])).GetState(), "the reserve is for commands and requests")

	r.Request("device_operation", iccids...)
	r.Eventually("the whole quota to go", func() bool { return account.Stats().GetDailyQuotaUsed() == quota })
	assert.Contains(t, account.Stats().GetCause(), "quota is spent")
	r.Refuses(429, "POST /v1/carrier-accounts/a/permits", JSON{}, "quota")
	account.Watch(500 * time.Millisecond)
	t.Logf("%d calls of a quota of %d", account.TotalCalls(), quota)
	assert.LessOrEqual(t, account.TotalCalls(), int64(quota))
}

func TestAMonthlyQuotaHolds(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"monthly_quota": 30, "time_zone": zoneAtNoon()}, Behaviour{})
	r.Request("device_operation", account.Add(100)...)
	r.Eventually("the quota to go", func() bool { return account.Stats().GetMonthlyQuotaUsed() == 30 })
	account.Watch(500 * time.Millisecond)
	assert.LessOrEqual(t, account.TotalCalls(), int64(30))
	account.Patch(JSON{"monthly_quota": 1000})
	r.Eventually("the kept requests", func() bool { return account.TotalCalls() == 100 })
}

const (
	warning = pb.EventType_EVENT_TYPE_USAGE_WARNING
	reached = pb.EventType_EVENT_TYPE_USAGE_LIMIT_REACHED
)

func use(account *rig.Account, iccid string, bytes int64) {
	account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = bytes })
}

func TestUsageLevelsAreAnnouncedOnceForEachLimit(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"time_zone": zoneAtNoon()}, Behaviour{})
	iccid := account.Add(1)[0]
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000})
	levelsAt := func(bytes int64) (levels []pb.EventType) {
		use(account, iccid, bytes)
		r.Request("order_paid", iccid)
		r.Eventually("the reading", func() bool { return r.Card(iccid).GetUsedBytes() == bytes })
		for _, event := range r.Events(warning, reached) {
			levels = append(levels, event.GetType())
		}
		return levels
	}
	assert.Empty(t, levelsAt(799))
	assert.Equal(t, []pb.EventType{warning}, levelsAt(800))
	levelsAt(700)
	assert.Equal(t, []pb.EventType{warning, reached}, levelsAt(1000), "a correction arms nothing again")
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 2000})
	assert.Equal(t, []pb.EventType{warning, reached, warning, reached}, levelsAt(5000))
	assert.Empty(t, account.Record().Of(simulator.Stop).Calls, "automatic stop is off by default")
	r.Refuses(400, "PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": -1}, "usage_limit_bytes")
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
	account.UpdateCard(byCarrier, func(c *simulator.Card) { c.Status = card.StatusSuspended })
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
	read := func(check string) {
		r.REST("POST /v1/checks:request", JSON{"scene": "manual", "iccids": []string{iccid}, "checks": []string{check}})
	}
	setStatus := func(status card.Status) { account.UpdateCard(iccid, func(c *simulator.Card) { c.Status = status }) }
	stopsEnded := func(n int) func() bool {
		return func() bool { return len(r.Events(pb.EventType_EVENT_TYPE_COMMAND_FINISHED)) == n }
	}
	read("CHECK_TYPE_CARD_STATUS")
	r.Eventually("the status", func() bool { return r.Card(iccid).GetStatus() == pb.CardStatus_CARD_STATUS_ACTIVE })
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000})

	setStatus(card.StatusSuspended)
	use(account, iccid, 1500)
	account.AddFault(Fault{Kind: simulator.Status, Effect: simulator.Fail, Times: 1})
	read("CHECK_TYPE_CARDDATA")
	r.Eventually("the needless stop", stopsEnded(1))
	assert.Empty(t, account.Record().Of(simulator.Stop).Calls)
	assert.False(t, r.Card(iccid).GetAutoStopped(), "another's suspension is not for automatic stop to undo")

	account.AddFault(Fault{Kind: simulator.Stop, Effect: simulator.Unknown})
	setStatus(card.StatusActive)
	read("CHECK_TYPE_CARD_STATUS")
	r.Eventually("the reactivated card's stop to fail", stopsEnded(2))
	assert.False(t, r.Card(iccid).GetAutoStopped())

	account.ClearFaults()
	use(account, iccid, 2000)
	read("CHECK_TYPE_CARDDATA")
	r.Eventually("the stop to be tried again", stopsEnded(3))
	assert.Equal(t, card.StatusSuspended, statusAt(account, iccid))
	assert.True(t, r.Card(iccid).GetAutoStopped())
	entries := list(r.REST("GET /v1/audit-log?target="+iccid, nil), "entries")
	assert.Subset(t, entries[0], JSON{"actor": "automatic stop", "method": "StopCard", "reason": "the usage limit was reached"})
}

func TestAutomaticStopOwnsItsStopThoughRedisLosesIt(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"auto_stop": true, "paused": true, "time_zone": zoneAtNoon()}, Behaviour{})
	iccid := rig.NewICCIDs(1)[0]
	r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{
		"iccid": iccid, "account": "a", "usage_limit_bytes": 1000, "used_bytes": 1500,
		"last_checks": []JSON{{"check": "CHECK_TYPE_CARDDATA", "at": time.Now()}},
	}}})
	r.Eventually("the stop", func() bool { return r.Card(iccid).GetOpenCommandId() != "" })
	stop := r.Card(iccid).GetOpenCommandId()
	// It is as if the stop had been sent, and Redis had lost that before PostgreSQL heard.
	account.UpdateCard(iccid, func(c *simulator.Card) { c.Status = card.StatusSuspended })
	r.FlushRedis()
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_PAUSED)
	account.AwaitLoaded()
	account.Patch(JSON{"paused": false})
	assert.Equal(t, confirmed, r.AwaitCommand(stop).GetState())
	assert.True(t, r.Card(iccid).GetAutoStopped())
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

func TestExplainAndPreview(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"paused": true, "batch_size": 10}, Behaviour{})
	meters := account.AddIn("meter", 30)
	account.Add(70)
	strong := r.Config(JSON{"priority": 1, "category": "meter", "card_status_check_interval": 60})
	preview := func(config *pb.PollingConfig) *pb.PollingConfigPreview {
		result, err := r.PreviewPollingConfig(t.Context(), config)
		require.NoError(t, err)
		return result
	}
	result := preview(&pb.PollingConfig{Priority: new(int32(5)), CardStatusCheckInterval: new(int32(10))})
	assert.EqualValues(t, 100, result.GetMatchedCards())
	assert.EqualValues(t, 70, result.GetChecks()[0].GetWins())
	assert.EqualValues(t, 30, result.GetChecks()[0].GetOverridden())
	assert.Equal(t, []int32{strong}, result.GetChecks()[0].GetOverriddenBy())
	assert.InDelta(t, 0.05, result.GetAccounts()[0].GetBefore().GetDemandQps(), 1e-9)
	assert.InDelta(t, 0.75, result.GetAccounts()[0].GetAfter().GetDemandQps(), 1e-9)
	assert.Empty(t, result.GetNeverApplies())
	shadowed := &pb.PollingConfig{Priority: new(int32(5)), Category: new("meter"), CardStatusCheckInterval: new(int32(10))}
	assert.Contains(t, preview(shadowed).GetNeverApplies(), fmt.Sprint(strong))
	assert.Contains(t, preview(&pb.PollingConfig{}).GetNeverApplies(), "no interval")
	assert.Len(t, r.REST("GET /v1/polling-configs", nil)["polling_configs"], 1, "a preview saves nothing")
	r.Refuses(400, "POST /v1/polling-configs:preview", JSON{"account": "nobody"}, "nobody")

	state := r.State(meters[0])
	assert.Equal(t, []int32{strong}, state.GetMatchingConfigIds())
	assert.Contains(t, state.GetChecks()[0].GetReason(), fmt.Sprint("every 1m, by config ", strong))
	assert.Equal(t, "no matching config sets an interval", state.GetChecks()[1].GetReason())
	assert.Contains(t, state.GetWaitingFor(), "paused")
}

func TestDowntimeDoesNotSpendTheQuota(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"monthly_quota": 100_000, "time_zone": zoneAtNoon()}, Behaviour{})
	r.AwaitCommand(order(r, "stop", account.Add(1)[0]))
	r.Controls[0].Kill()
	sql(t, r, "UPDATE tb_account_progress SET spent_at = now() - interval '1 hour'")
	r.FlushRedis()
	r.Controls[0].Start()
	r.AwaitReady()
	r.Eventually("the count", func() bool { return account.Stats().GetMonthlyQuotaUsed() >= 500 })
	assert.Less(t, account.Stats().GetMonthlyQuotaUsed(), int64(10_000), "an hour at qps would be 360,000")
}

func TestANewCycleArmsTheLimitAgainAndAnUndatedFigureDoesNot(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"time_zone": zoneAtNoon()}, Behaviour{})
	iccid := account.Add(1)[0]
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000, "used_bytes": 5000})
	assert.Empty(t, r.Events(reached))
	read := func(events int) {
		r.Request("order_paid", iccid)
		r.Eventually("the limit's event", func() bool { return len(r.Events(reached)) == events })
	}
	read(1)
	// The stored reading becomes last cycle's, as it would by waiting.
	sql(t, r, "UPDATE tb_iot_card SET cycle_start = cycle_start - interval '1 month'")
	use(account, iccid, 2000)
	read(2)
	assert.False(t, r.Events(usageChanged)[2].GetCorrection(), "a fall at the turn is a new cycle")
}

func TestAnAutomaticResumeThatFailsIsTriedAgain(t *testing.T) {
	r := start(t)
	r.Config(JSON{"carddata_check_interval": hour})
	account := r.Account("a", JSON{"auto_stop": true, "time_zone": zoneAtNoon()}, Behaviour{})
	iccid := account.Add(1)[0]
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 1000})
	const finished = pb.EventType_EVENT_TYPE_COMMAND_FINISHED
	r.Eventually("the stop", func() bool { return len(r.Events(finished)) == 1 })
	account.AddFault(Fault{Kind: simulator.Resume, Effect: simulator.Unknown})
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"usage_limit_bytes": 0})
	r.Eventually("the resume to fail", func() bool { return len(r.Events(finished)) == 2 })
	assert.True(t, r.Card(iccid).GetAutoStopped())
}

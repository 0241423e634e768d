package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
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

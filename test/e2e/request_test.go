package e2e

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

const (
	queued      = pb.CheckOutcome_CHECK_OUTCOME_QUEUED
	merged      = pb.CheckOutcome_CHECK_OUTCOME_MERGED
	coolingDown = pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN
)

func awaitIdle(r *rig.Rig, account *rig.Account) {
	r.Eventually("the lanes to empty", func() bool {
		stats := account.Stats()
		return stats.GetLeasedCards() == 0 && stats.GetLanes()[0].GetDue()+stats.GetLanes()[1].GetDue() == 0
	})
}

func TestAnOrderOf70CardsStaysInsideTheLimit(t *testing.T) {
	r := rig.Start(t, rig.Options{Executors: 2})
	account := r.Account("a", JSON{"qps": 20}, Behaviour{Latency: 20 * time.Millisecond})
	iccids := account.Add(70)
	var (
		all      sync.WaitGroup
		lastSent sync.Map
	)
	for _, iccid := range iccids {
		for range 3 {
			all.Go(func() {
				lastSent.Store(iccid, time.Now())
				assert.Contains(t, []pb.CheckOutcome{queued, merged}, r.Request("order_paid", iccid)[0].GetOutcome())
			})
		}
	}
	all.Wait()
	awaitIdle(r, account)
	record := account.Record()
	assert.LessOrEqual(t, record.Rate().Most, 20)
	for _, iccid := range iccids {
		sent, _ := lastSent.Load(iccid)
		for _, kind := range []simulator.Kind{simulator.Status, simulator.Usage} {
			calls := record.For(iccid).Of(kind)
			assert.NotEmpty(t, calls.Since(sent.(time.Time)).Calls, "checked after its last request")
			assert.LessOrEqual(t, len(calls.Calls), 2)
		}
	}
}

func TestRequestsMergeUntilTheCheckStarts(t *testing.T) {
	r := start(t)
	r.REST("POST /v1/polling-check-scenes", JSON{"scene": "mine", "checks": []string{"CHECK_TYPE_REALNAME"}})
	account := r.Account("a", JSON{"paused": true}, Behaviour{Latency: time.Second})
	iccid := account.Add(1)[0]
	first := r.Request("mine", iccid)[0]
	assert.Equal(t, queued, first.GetOutcome(), "a card with no interval can be requested")
	assert.Contains(t, first.GetHeldBecause(), "paused")
	assert.Equal(t, merged, r.Request("mine", iccid)[0].GetOutcome())

	account.Patch(JSON{"paused": false})
	r.Eventually("the call", func() bool { return account.TotalCalls() == 1 })
	for range 5 {
		r.Request("mine", iccid)
	}
	awaitIdle(r, account)
	assert.Equal(t, []simulator.Kind{"realname", "realname"}, kinds(account.Record().Calls), "later requests earn exactly one follow-up")
	assert.Empty(t, account.Record().Overlaps(0))
}

func TestALaterRequestMovesTheConfirmation(t *testing.T) {
	r := start(t)
	r.REST("PATCH /v1/polling-check-scenes/device_operation", JSON{"confirm_delay_seconds": 3})
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	var last time.Time
	for range 2 {
		last = time.Now()
		r.Request("device_operation", iccid)
		account.AwaitPolled(last, iccid)
	}
	r.Eventually("the confirmation", func() bool { return len(r.State(iccid).GetLanes()) == 0 })
	calls := account.Record().Calls
	require.Len(t, calls, 3)
	assert.GreaterOrEqual(t, calls[2].Start.Sub(last), 3*time.Second)
}

func TestACooldownAbsorbsAThousandRequests(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{Latency: 50 * time.Millisecond})
	iccid := account.Add(1)[0]
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			for range 100 {
				r.Request("asset_detail", iccid)
			}
		})
	}
	all.Wait()
	awaitIdle(r, account)
	assert.Equal(t, coolingDown, r.Request("asset_detail", iccid)[0].GetOutcome())
	assert.Equal(t, []simulator.Kind{"card_status", "carddata"}, kinds(account.Record().Calls))
	counts := r.REST("GET /v1/polling-check-scenes/asset_detail", nil)["counts"]
	assert.Equal(t, JSON{"queued": "1", "merged": "0", "cooling_down": "1000"}, counts)
}

func TestEachCardHasItsOwnOutcome(t *testing.T) {
	r := start(t)
	account, jasper := r.Account("a", nil, Behaviour{}), r.Account("j", JSON{"connector": "jasper"}, Behaviour{})
	iccids := append(account.Add(2), rig.NewICCIDs(1)[0], jasper.Add(1)[0])
	r.REST("PATCH /v1/iot-cards/"+iccids[1], JSON{"polling_enabled": false})
	const request = "POST /v1/checks:request"
	results := list(r.REST(request, JSON{"scene": "realname_link", "iccids": iccids}), "results")
	assert.Equal(t, []any{"CHECK_OUTCOME_QUEUED", "CHECK_OUTCOME_POLLING_DISABLED", "CHECK_OUTCOME_UNKNOWN_CARD", "CHECK_OUTCOME_UNSUPPORTED"}, pluck(results, "outcome"))
	assert.Equal(t, iccids[2], results[2]["iccid"])

	r.REST("PATCH /v1/polling-check-scenes/order_paid", JSON{"disabled": true})
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_SCENE_DISABLED, r.Request("order_paid", iccids[0])[0].GetOutcome())
	r.Refuses(400, request, JSON{"scene": "nonsense", "iccids": iccids}, "scene", "nonsense")
	r.Refuses(400, request, JSON{"scene": "manual", "iccids": []string{}}, "iccids")
	r.Refuses(400, request, JSON{"scene": "manual", "iccids": rig.NewICCIDs(1001)}, "iccids")
	r.Refuses(400, request, JSON{"scene": "manual", "iccids": []string{iccids[0], "x"}}, "iccids[1]")
	r.Refuses(400, "DELETE /v1/polling-check-scenes/manual", nil, "preset")
	r.Refuses(400, "POST /v1/polling-check-scenes", JSON{"scene": "empty"}, "checks")
	assert.Len(t, r.REST("GET /v1/polling-check-scenes", nil)["polling_check_scenes"], 9)
}

func TestACallerCanWaitForFreshValues(t *testing.T) {
	r := start(t)
	r.Config(JSON{"carddata_check_interval": hour})
	account := r.Account("a", JSON{"paused": true}, Behaviour{})
	iccid := account.Add(1)[0]
	account.AddFault(Fault{ICCID: iccid, Kind: simulator.Usage, Effect: simulator.Fail})
	wait := func(seconds float64) *pb.CheckResult {
		response, err := r.RequestCheck(t.Context(), &pb.RequestCheckRequest{Scene: "order_paid", Iccids: []string{iccid}, WaitSeconds: seconds})
		require.NoError(t, err)
		return response.GetResults()[0]
	}
	began := time.Now()
	held := wait(100)
	assert.Less(t, time.Since(began), 50*time.Second, "a paused account answers at once")
	assert.Contains(t, held.GetHeldBecause(), "paused")
	assert.False(t, held.GetSteps()[0].GetDone())

	account.Patch(JSON{"paused": false})
	failed := wait(30)
	assert.Equal(t, pb.CardStatus_CARD_STATUS_ACTIVE, failed.GetValues().GetStatus())
	assert.NotEmpty(t, failed.GetSteps()[1].GetError())
	assert.Nil(t, failed.GetValues().UsedBytes)

	account.ClearFaults()
	account.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = 42 })
	assert.EqualValues(t, 42, wait(20).GetValues().GetUsedBytes(), "a request overrides the 30 s backoff")

	account.Adjust(func(b *Behaviour) { b.Hang = true })
	late := wait(0.2)
	assert.False(t, late.GetSteps()[0].GetDone())
	assert.Nil(t, late.GetValues().Status, "an old value does not pass for fresh")
}

func TestAManualTriggerShowsProgressAndCanBeCancelled(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	meters, others := account.AddIn("meter", 120), account.Add(5000)
	account.AddFault(Fault{ICCID: meters[0], Effect: simulator.Fail})
	trigger := func(body JSON) string {
		body["checks"] = []string{"CHECK_TYPE_CARD_STATUS"}
		return "/v1/jobs/" + r.REST("POST /v1/checks:trigger", body)["id"].(string)
	}
	await := func(job string) (state JSON) {
		r.Eventually("the job to end", func() bool {
			state = r.REST("GET "+job, nil)
			return state["state"] == "JOB_STATE_DONE"
		})
		return state
	}
	job := trigger(JSON{"filter": JSON{"category": "meter"}})
	account.AwaitCalls(30)
	r.FlushRedis()
	assert.Subset(t, await(job), JSON{"total": "120", "succeeded": "119", "failed": "1"}, "a job outlives a flush")
	assert.Len(t, account.Record().ByCard(), 120)
	assert.Subset(t, await(trigger(JSON{"iccids": append(rig.NewICCIDs(1), others[0])})), JSON{"total": "2", "succeeded": "1", "skipped": "1"})

	job = trigger(JSON{"filter": JSON{}})
	account.AwaitCalls(20)
	assert.Equal(t, "JOB_STATE_CANCELLED", r.REST("POST "+job+":cancel", nil)["state"])
	awaitIdle(r, account)
	assert.Less(t, account.TotalCalls(), int64(2000))
	r.Refuses(400, "POST /v1/checks:trigger", JSON{}, "iccids", "filter")
	r.Refuses(400, "POST /v1/checks:trigger", JSON{"filter": JSON{"account": "nobody"}}, "nobody")
}

func TestARequestOutlivesTheReloadOfARedisThatCameBackForeign(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"paused": true}, Behaviour{})
	iccid := account.Add(1)[0]
	account.AwaitLoaded()
	// It is as if Redis had restarted from a snapshot of another history, with a keeper's lock in it.
	const meta = "sp:{a}:meta"
	r.Eventually("the lock", func() bool { return r.Redis.SetNX(t.Context(), "sp:{a}:keeper", "gone", 2*time.Second).Val() })
	require.NoError(t, r.Redis.HSet(t.Context(), meta, "server", "other", "epoch", "other").Err())

	assert.Equal(t, queued, r.Request("realtime_status", iccid)[0].GetOutcome())
	r.Eventually("the reload", func() bool { return r.Redis.HGet(t.Context(), meta, "epoch").Val() != "other" })
	account.Patch(JSON{"paused": false})
	account.AwaitPolled(time.Time{}, iccid)
}

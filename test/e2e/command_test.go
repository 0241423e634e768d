package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

const (
	confirmed  = pb.CommandState_COMMAND_STATE_CONFIRMED
	failed     = pb.CommandState_COMMAND_STATE_FAILED
	superseded = pb.CommandState_COMMAND_STATE_SUPERSEDED
	cancelled  = pb.CommandState_COMMAND_STATE_CANCELLED
)

// order issues a stop or a resume, and gives its id.
func order(r *rig.Rig, action, iccid string, body ...JSON) string {
	r.T.Helper()
	return r.REST("POST /v1/iot-cards/"+iccid+":"+action, append(body, JSON{})[0])["id"].(string)
}

func statusAt(account *rig.Account, iccid string) card.Status {
	truth, _ := account.Card(iccid)
	return truth.Status
}

func setStatus(account *rig.Account, iccid string, status card.Status) {
	account.UpdateCard(iccid, func(c *simulator.Card) { c.Status = status })
}

func TestAStopIsSentReadBackAndConfirmedAgain(t *testing.T) {
	r := start(t)
	r.REST("PATCH /v1/polling-check-scenes/stop_resume_succeeded", JSON{"confirm_delay_seconds": 1})
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	id := order(r, "stop", iccid, JSON{"reason": "unpaid", "request_id": "r1"})
	assert.Equal(t, id, order(r, "stop", iccid, JSON{"request_id": "r1"}))
	r.Refuses(400, "POST /v1/iot-cards/"+iccid+":resume", JSON{"request_id": "r1"}, "request_id")
	r.Refuses(404, "POST /v1/iot-cards/"+rig.NewICCIDs(1)[0]+":stop", JSON{}, "no card")

	command := r.AwaitCommand(id)
	assert.Equal(t, confirmed, command.GetState())
	assert.Equal(t, "unpaid", command.GetReason())
	assert.Equal(t, pb.CardStatus_CARD_STATUS_SUSPENDED, r.Card(iccid).GetStatus())
	r.Eventually("the confirmation", func() bool { return len(r.State(iccid).GetLanes()) == 0 })
	assert.Equal(t, []simulator.Kind{"stop", "card_status", "card_status"}, kinds(account.Record().Calls))
	assert.Equal(t, id, r.Events(pb.EventType_EVENT_TYPE_COMMAND_FINISHED)[0].GetCommand().GetId())
	r.Refuses(400, "POST /v1/commands/"+id+":cancel", nil, "ended")
}

func TestTheLatestDecisionWins(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	account := r.Account("a", nil, Behaviour{Latency: 30 * time.Millisecond})
	iccids, last := account.Add(20), map[string]string{}
	for i, iccid := range iccids {
		for _, action := range []string{"stop", "resume", "stop"} {
			last[iccid] = order(r, action, iccid)
			time.Sleep(time.Duration(i) * 4 * time.Millisecond) // Each card meets another phase of the earlier command.
		}
	}
	for _, iccid := range iccids {
		assert.Equal(t, confirmed, r.AwaitCommand(last[iccid]).GetState())
		assert.Equal(t, card.StatusSuspended, statusAt(account, iccid))
	}
	assert.Empty(t, account.Record().Overlaps(0))
	assert.Len(t, r.REST("GET /v1/commands?iccid="+iccids[0], nil)["commands"], 3)

	paid, cutOffDecided := iccids[0], time.Now()
	r.AwaitCommand(order(r, "resume", paid))
	late := order(r, "stop", paid, JSON{"decided_at": cutOffDecided})
	assert.Equal(t, superseded, r.AwaitCommand(late).GetState(), "a late cut-off does not stop a customer who has since paid")
	assert.Equal(t, card.StatusActive, statusAt(account, paid))
	r.Refuses(400, "POST /v1/iot-cards/"+paid+":stop", JSON{"decided_at": time.Now().Add(time.Hour)}, "decided_at")
}

func TestAStopThatLandsLateDoesNotUndoTheResume(t *testing.T) {
	r := start(t)
	r.Set("polling.task.step_timeout_seconds", "1")
	account := r.Account("a", JSON{"command_settle_seconds": 6}, Behaviour{})
	iccid := account.Add(1)[0]
	account.AddFault(Fault{ICCID: iccid, Kind: simulator.Stop, Effect: simulator.LandLate, Delay: 4 * time.Second})
	order(r, "stop", iccid)
	r.Eventually("the stop to be sent", func() bool { return account.TotalCalls() > 0 })
	resume := r.AwaitCommand(order(r, "resume", iccid))
	assert.Equal(t, confirmed, resume.GetState())
	assert.Greater(t, resume.GetFinishedAt().AsTime().Sub(account.Record().Calls[0].Start), 4*time.Second)
	assert.Equal(t, card.StatusActive, statusAt(account, iccid))
	assert.GreaterOrEqual(t, resume.GetSends(), int32(2))
}

func TestRefusedCommands(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(4)
	already, tooSoon, final, stubborn := iccids[0], iccids[1], iccids[2], iccids[3]
	setStatus(account, already, card.StatusSuspended)
	account.AddFault(Fault{ICCID: already, Kind: simulator.Stop, Effect: simulator.Fail})
	account.AddFault(Fault{ICCID: tooSoon, Kind: simulator.Stop, Effect: simulator.TooSoon, Times: 2})
	account.AddFault(Fault{ICCID: final, Kind: simulator.Stop, Effect: simulator.Unknown})
	account.AddFault(Fault{ICCID: stubborn, Kind: simulator.Stop, Effect: simulator.Fail})
	deadline := time.Now().Add(6 * time.Second)
	ids := []string{order(r, "stop", already), order(r, "stop", tooSoon), order(r, "stop", final), order(r, "stop", stubborn, JSON{"deadline": deadline})}

	assert.Equal(t, confirmed, r.AwaitCommand(ids[0]).GetState(), "the status agrees, whatever the carrier said")
	assert.EqualValues(t, 3, r.AwaitCommand(ids[1]).GetSends())
	assert.Equal(t, card.StatusSuspended, statusAt(account, tooSoon))
	refused := r.AwaitCommand(ids[2])
	assert.Equal(t, failed, refused.GetState())
	assert.Contains(t, refused.GetError(), "not_found")
	assert.EqualValues(t, 1, refused.GetSends())
	assert.Contains(t, r.AwaitCommand(ids[3]).GetError(), "deadline passed; the carrier last said")
	assert.Empty(t, account.Record().For(stubborn).Of(simulator.Stop).Since(deadline.Add(hangUpSlack)).Calls)
}

func TestCommandsForOneCardAreSpaced(t *testing.T) {
	r := start(t)
	link := rig.Reroute(t, r.Redis.(*redis.Client).Options().Addr, r.Executors...)
	account := r.Account("a", JSON{"min_command_gap_seconds": 2, "guard_ms": 500}, Behaviour{})
	iccid := account.Add(1)[0]
	// Slow replies leave the executor behind Redis's clock, which must not shorten the gap.
	link.Slow(100 * time.Millisecond)
	r.AwaitCommand(order(r, "stop", iccid))
	link.Mend()
	r.AwaitCommand(order(r, "resume", iccid))
	sends := account.Record().Of(simulator.Stop, simulator.Resume).Calls
	require.Len(t, sends, 2)
	assert.GreaterOrEqual(t, sends[1].Start.Sub(sends[0].Start), 2*time.Second)
}

func TestUnsentCommandsCanBeHeldCancelledOrExpire(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"paused": true}, Behaviour{})
	iccids := account.Add(3)
	held, dropped := order(r, "stop", iccids[0]), order(r, "stop", iccids[1])
	expiring := order(r, "stop", iccids[2], JSON{"deadline": time.Now().Add(2 * time.Second)})
	assert.Equal(t, "COMMAND_STATE_CANCELLED", r.REST("POST /v1/commands/"+dropped+":cancel", nil)["state"])
	assert.Equal(t, failed, r.AwaitCommand(expiring).GetState())

	r.Set("polling.stop_resume.queue_enabled", "false")
	account.Patch(JSON{"paused": false})
	r.Refuses(400, "POST /v1/iot-cards/"+iccids[1]+":stop", JSON{}, "queue_enabled")
	r.Request("manual", iccids[0])
	account.AwaitCalls(4 - int(account.TotalCalls()))
	assert.Empty(t, account.Record().Of(simulator.Stop).Calls, "not even a request's task sends a held command")

	account.AddFault(Fault{Kind: simulator.Stop, Effect: simulator.TooSoon, Times: 1})
	r.Set("polling.stop_resume.queue_enabled", "true")
	r.Eventually("the send", func() bool { return len(account.Record().Of(simulator.Stop).Calls) > 0 })
	r.Refuses(400, "POST /v1/commands/"+held+":cancel", nil, "command "+held)
	assert.Equal(t, confirmed, r.AwaitCommand(held).GetState())
	assert.Len(t, account.Record().Of(simulator.Stop).ByCard(), 1)
}

// flushWithCommandsUnreadable leaves a stop that no executor has sent, and an account that Redis has begun to load again.
func flushWithCommandsUnreadable(t *testing.T, r *rig.Rig) (q *queue.Queue, iccid, id string) {
	iccid, q = r.Account("a", nil, Behaviour{}).Add(1)[0], queue.New(r.Redis, "a")
	r.Executors[0].Kill()
	id = order(r, "stop", iccid)
	sql(t, r, "ALTER TABLE tb_card_command RENAME TO unreadable")
	r.FlushRedis()
	r.Eventually("the load to begin", func() bool { return q.Refresh(t.Context()) == nil })
	return q, iccid, id
}

func TestAReloadedCommandMayHaveBeenSentThoughPostgreSQLFailedMeanwhile(t *testing.T) {
	r := start(t)
	q, iccid, _ := flushWithCommandsUnreadable(t, r)
	sql(t, r, "ALTER TABLE unreadable RENAME TO tb_card_command")
	var loaded *card.Card
	r.Eventually("the card to be loaded", func() bool {
		snapshot, err := q.Read(t.Context(), []string{iccid})
		require.NoError(t, err)
		loaded, err = snapshot.Entries[0].Card()
		require.NoError(t, err)
		return loaded != nil
	})
	assert.NotZero(t, loaded.Control.Unsettled[card.Stop])
}

func TestACardIsNotLoadedWithoutItsCommand(t *testing.T) {
	r := start(t)
	q, _, id := flushWithCommandsUnreadable(t, r)
	head, err := q.Head(t.Context())
	require.NoError(t, err)
	require.NoError(t, q.Marked(t.Context(), head), "so that the feed is the first to meet the card")
	for range 2 {
		sql(t, r, "UPDATE tb_account_progress SET fed_revision = 0")
		r.Eventually("the feed to try", func() (tried bool) {
			sql(t, r, "SELECT fed_revision > 0 FROM tb_account_progress", &tried)
			return tried
		})
	}
	sql(t, r, "ALTER TABLE unreadable RENAME TO tb_card_command")
	r.Executors[0].Start()
	assert.Equal(t, confirmed, r.AwaitCommand(id).GetState())
}

func TestAnAcknowledgedStopSurvivesControlAndRedis(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(31)
	r.Executors[0].Kill()
	id := order(r, "stop", iccids[0])
	job := r.REST("POST /v1/iot-cards:batchStop", JSON{"iccids": iccids[1:]})["id"].(string)
	r.Controls[0].Kill()
	r.FlushRedis()
	r.Controls[0].Start()
	r.Executors[0].Start()
	r.AwaitReady()
	assert.Equal(t, confirmed, r.AwaitCommand(id).GetState())
	r.Eventually("the job", func() bool { return r.REST("GET /v1/jobs/"+job, nil)["state"] == "JOB_STATE_DONE" })
	for _, iccid := range iccids {
		assert.Equal(t, card.StatusSuspended, statusAt(account, iccid))
	}
}

func TestBulkCommands(t *testing.T) {
	r := start(t)
	account := r.Account("a", JSON{"batch_size": 20, "paused": true}, Behaviour{})
	iccids := account.AddIn("debtor", 150)
	const stop = "POST /v1/iot-cards:batchStop"
	r.Refuses(400, stop, JSON{"filter": JSON{}}, "every card")
	r.Refuses(400, stop, JSON{"iccids": append(iccids[:2:2], rig.NewICCIDs(1)...)}, "iccids[2]")
	body := JSON{"filter": JSON{"category": "debtor"}, "request_id": "cut-off", "reason": "unpaid"}
	job := r.REST(stop, body)["id"].(string)
	assert.Equal(t, job, r.REST(stop, body)["id"])
	paid := iccids[149]
	order(r, "resume", paid)
	account.Patch(JSON{"paused": false})
	r.Eventually("the job", func() bool { return r.REST("GET /v1/jobs/"+job, nil)["state"] == "JOB_STATE_DONE" })
	assert.Subset(t, r.REST("GET /v1/jobs/"+job, nil), JSON{"total": "150", "succeeded": "149", "skipped": "1"})
	assert.Equal(t, card.StatusActive, statusAt(account, paid), "a resume decided after the job wins")
	assert.Less(t, len(account.Record().Of(simulator.Status).Calls), 75, "statuses are read back in batches")

	account.Patch(JSON{"paused": true})
	job = r.REST("POST /v1/iot-cards:batchResume", JSON{"iccids": iccids})["id"].(string)
	r.Eventually("some commands", func() bool { return len(list(r.REST("GET /v1/commands?job_id="+job, nil), "commands")) > 0 })
	assert.Subset(t, r.REST("POST /v1/jobs/"+job+":cancel", nil), JSON{"state": "JOB_STATE_CANCELLED", "skipped": "150"})
	assert.Equal(t, cancelled.String(), list(r.REST("GET /v1/commands?job_id="+job, nil), "commands")[0]["state"])
	account.Patch(JSON{"paused": false})
	assert.Empty(t, account.Watch(time.Second).Calls)
}

func TestProtectReportsDriftOnce(t *testing.T) {
	r := start(t)
	r.Config(JSON{"protect_check_interval": 1})
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(2)
	stopped, untouched := iccids[0], iccids[1]
	r.AwaitCommand(order(r, "stop", stopped))
	setStatus(account, stopped, card.StatusActive)
	setStatus(account, untouched, card.StatusSuspended)
	const drift = pb.EventType_EVENT_TYPE_DRIFT_DETECTED
	r.Eventually("the drift", func() bool { return len(r.Events(drift)) > 0 })
	account.AwaitCalls(4)
	events := r.Events(drift)
	require.Len(t, events, 1)
	assert.Equal(t, stopped, events[0].GetIccid())
	assert.Equal(t, pb.CardStatus_CARD_STATUS_SUSPENDED, events[0].GetOld().GetStatus())
	assert.Equal(t, pb.CardStatus_CARD_STATUS_ACTIVE, events[0].GetNew().GetStatus())
}

func TestSwitchingToLegacyAndBack(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": 1, "category": "busy"})
	r.Config(JSON{"card_status_check_interval": hour, "priority": 200})
	account := r.Account("a", nil, Behaviour{Latency: 200 * time.Millisecond})
	iccids := account.AddIn("busy", 50)
	account.AddFault(Fault{Kind: simulator.Stop, Effect: simulator.TooSoon})
	pending := order(r, "stop", iccids[0])
	account.AwaitCalls(20)

	r.Set("polling.scheduler.mode", "legacy")
	r.Eventually("the last call to end", func() bool { return r.Stats().GetDrained() })
	drainedAt := time.Now()
	assert.Contains(t, r.AwaitCommand(pending).GetError(), "legacy")
	assert.Len(t, r.Events(pb.EventType_EVENT_TYPE_COMMAND_FINISHED), 1)
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_LEGACY_MODE, r.Request("manual", iccids[1])[0].GetOutcome())
	r.Refuses(400, "POST /v1/iot-cards/"+iccids[1]+":stop", JSON{}, "legacy")
	r.REST("POST /v1/carrier-accounts/a/permits", JSON{})
	known := rig.NewICCIDs(1)[0]
	r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{
		"iccid": known, "account": "a", "status": "CARD_STATUS_ACTIVE",
		"last_checks": []JSON{{"check": "CHECK_TYPE_CARD_STATUS", "at": time.Now().Add(-time.Minute)}},
	}}})
	account.Watch(1500 * time.Millisecond)
	assert.Empty(t, account.Record().Since(drainedAt).Calls)

	r.Set("polling.scheduler.mode", "carrier")
	account.AwaitPolled(drainedAt, iccids...)
	assert.Empty(t, account.Record().For(known).Calls, "a card imported with its last check causes no stampede")
	assert.Empty(t, account.Record().Since(drainedAt).Of(simulator.Stop).Calls)
	r.Refuses(400, "PUT /v1/system-configs/polling.scheduler.mode", JSON{"value": "both"}, "legacy or carrier")
}

func TestACommandCarriedOutWhileControlWasAwayIsNotReportedAsFailed(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	r.AwaitCommand(order(r, "resume", iccid))
	r.Dispatchers[0].Signal(syscall.SIGSTOP)
	deadline := time.Now().Add(6 * time.Second)
	id := order(r, "stop", iccid, JSON{"deadline": deadline})
	r.Controls[0].Kill()
	r.Dispatchers[0].Signal(syscall.SIGCONT)
	r.Eventually("the stop", func() bool { return statusAt(account, iccid) == card.StatusSuspended })
	r.Eventually("its deadline to be long past", func() bool { return time.Since(deadline) > 3*time.Second })
	r.Controls[0].Start()
	assert.Equal(t, confirmed, r.AwaitCommand(id).GetState())
}

package topology

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

// requestedCard is a card with no interval, whose request waits in a paused account.
func requestedCard(t *testing.T) (r *rig.Rig, from, to *rig.Account, iccid string) {
	t.Parallel()
	r = rig.Start(t, rig.Options{})
	from, to = r.Account("from", JSON{"paused": true}, simulator.Behaviour{}), r.Account("to", nil, simulator.Behaviour{})
	iccid = from.Add(1)[0]
	r.Request("manual", iccid)
	return r, from, to, iccid
}

func move(r *rig.Rig, iccid string, to *rig.Account) {
	r.REST("PATCH /v1/iot-cards/"+iccid, JSON{"account": to.ID, "allow_move": true})
}

// holdKeeper keeps control from feeding an account until release is called.
func holdKeeper(r *rig.Rig, account string) (release func()) {
	q := queue.New(r.Redis, account)
	r.Eventually("the keeper's lock", func() bool {
		held, _ := q.Hold(r.T.Context(), queue.KeeperLock, "test", time.Hour)
		return held
	})
	return func() { require.NoError(r.T, q.Unlock(r.T.Context(), queue.KeeperLock, "test")) }
}

func TestARequestFollowsACardToAnAccountThatIsOutOfReach(t *testing.T) {
	r, _, to, iccid := requestedCard(t)
	// A key of the wrong type fails one account's scripts, as a cluster node that is down would.
	spoiled := queue.New(r.Redis, to.ID).Key("held")
	require.NoError(t, r.Redis.Set(t.Context(), spoiled, "", 0).Err())
	move(r, iccid, to)
	r.Eventually("the hand-over to fail", func() bool {
		for line := range strings.Lines(r.Controls[0].Log()) {
			if strings.Contains(line, `"account":"from"`) && strings.Contains(line, "WRONGTYPE") {
				return true
			}
		}
		return false
	})
	require.NoError(t, r.Redis.Del(t.Context(), spoiled).Err())
	to.AwaitPolled(time.Time{}, iccid)
}

func TestARequestOutlastsAMoveThereAndBack(t *testing.T) {
	r, from, to, iccid := requestedCard(t)
	release := holdKeeper(r, from.ID)
	move(r, iccid, to)
	move(r, iccid, from)
	release()
	from.Patch(JSON{"paused": false})
	from.AwaitPolled(time.Time{}, iccid)
}

func TestARunningTaskSendsNoCommandAfterAFailover(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisNode(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL(), Env: map[string]string{"SIMPOLL_LEASE": "30s"}})
	link := rig.Reroute(t, redis.Addr(), r.Executors...)
	account := r.Account("a", JSON{"guard_ms": 5000}, simulator.Behaviour{})
	iccid, q := account.Add(1)[0], queue.New(r.Redis, "a")
	r.Request("realtime_status", iccid)
	account.AwaitPolled(time.Time{}, iccid)
	r.Eventually("the task to end", func() bool { return account.Stats().GetLeasedCards() == 0 })

	// While the card is on its way to the executor, Redis becomes one that is unverified, and has another version of it.
	release := holdKeeper(r, "a")
	link.Slow(time.Second)
	command := r.REST("POST /v1/iot-cards/"+iccid+":stop", JSON{})
	r.Eventually("the lease to be acquired", func() bool {
		snapshot, err := q.Read(t.Context(), []string{iccid})
		return err == nil && snapshot.Entries[0].Holder != nil && !snapshot.Entries[0].Holder.Since.IsZero()
	})
	redis.Do("hset", q.Key("meta"), "server", "another")
	var marked bool
	require.NoError(t, q.Update(t.Context(), 0, []*queue.Change{{ICCID: iccid, Edit: func(d *queue.Draft) {
		d.Card.BytesPerHour, marked = 1, d.Card.Command.Sends > 0
	}}}))
	link.Mend()
	r.Eventually("the task to end", func() bool { return account.Stats().GetLeasedCards() == 0 })
	assert.Equal(t, marked, len(account.Record().Of(simulator.Stop).Calls) > 0, "only a send that was marked in time goes out")

	release()
	r.AwaitCommand(command["id"].(string))
}

func TestAStopThatLandsLateDoesNotUndoAResume(t *testing.T) {
	t.Parallel()
	const delay = 7 * time.Second
	for name, forget := range map[string]func(r *rig.Rig, iccid, stop string){
		"Redis is flushed": func(r *rig.Rig, _, stop string) {
			r.FlushRedis()
			r.AwaitCommand(stop)
		},
		"the card is deleted and added again": func(r *rig.Rig, iccid, _ string) {
			r.Eventually("the send to time out", func() bool { return r.State(iccid).GetLease() == nil })
			r.REST("DELETE /v1/iot-cards/"+iccid, nil)
			r.REST("POST /v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{"iccid": iccid, "account": "a"}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startImpatient(t, rig.Options{})
			account := r.Account("a", JSON{"command_settle_seconds": delay.Seconds()}, simulator.Behaviour{})
			iccid := account.Add(1)[0]
			account.AwaitLoaded()
			account.AddFault(simulator.Fault{Kind: simulator.Stop, Effect: simulator.LandLate, Delay: delay, Times: 1})
			// PostgreSQL does not hear of the send.
			release := holdKeeper(r, "a")
			stop := r.REST("POST /v1/iot-cards/"+iccid+":stop", JSON{})
			r.Eventually("the send", func() bool { return account.TotalCalls() > 0 })
			landed := time.After(delay + time.Second/2)

			forget(r, iccid, stop["id"].(string))
			release()
			carryOut(t, r.Client, iccid, "resume")
			<-landed
			theirs, _ := account.Card(iccid)
			assert.Equal(t, card.StatusActive, theirs.Status)
		})
	}
}

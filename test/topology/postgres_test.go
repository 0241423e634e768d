package topology

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

// awaitCards waits until Redis holds just these of some cards.
func awaitCards(r *rig.Rig, account string, present, absent []string) {
	r.T.Helper()
	r.Eventually("Redis to follow PostgreSQL", func() bool {
		snapshot, err := queue.New(r.Redis, account).Read(r.T.Context(), slices.Concat(present, absent))
		for i, entry := range snapshot.Entries {
			if c, _ := entry.Card(); (c != nil) != (i < len(present)) {
				return false
			}
		}
		return err == nil
	})
}

func TestPostgresIsRestoredFromAnOlderBackup(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{})
	f := newFleet(r, "a")
	f.works(r.Client)
	cursor := func() string { return r.REST("GET /v1/events?after=now", nil)["next_after"].(string) }
	kept := cursor()
	restore := rig.BackUp(t, r.Env["SIMPOLL_POSTGRES_URL"])

	f.works(r.Client)
	void, added := cursor(), f.Add(3)
	r.REST("DELETE /v1/iot-cards/"+f.iccids[0], nil)
	awaitCards(r, "a", added, f.iccids[:1])
	restore()

	f.works(r.Client)
	awaitCards(r, "a", f.iccids, added)
	r.Refuses(http.StatusBadRequest, "GET /v1/events?after="+void, nil, "void")
	assert.NotEmpty(t, r.REST("GET /v1/events?after="+kept, nil)["events"], "a cursor from before the backup is good")
}

func TestAReplicaFromBeforeARestoreIsLoadedAgain(t *testing.T) {
	t.Parallel()
	primary := rig.StartRedisNode(t)
	link := rig.NewLink(t, primary.Addr())
	r := rig.Start(t, rig.Options{RedisURL: strings.Replace(primary.URL(), primary.Addr(), link.Addr, 1)})
	f := newFleet(r, "a")
	f.works(r.Client)
	restore := rig.BackUp(t, r.Env["SIMPOLL_POSTGRES_URL"])
	f.works(r.Client)
	undone := f.Add(3)
	f.AwaitPolled(time.Time{}, undone...)
	replica := primary.Replica()
	replica.Do("replicaof", "no", "one")

	// The restored database goes on past the point that the replica had reached.
	restore()
	f.works(r.Client)
	f.iccids = append(f.iccids, f.Add(5)...)
	f.works(r.Client)
	primary.Kill()
	link.Point(replica.Addr())
	awaitCards(r, "a", f.iccids, undone)
	f.works(r.Client)
}

func TestAFullJournalWaitsForPostgres(t *testing.T) {
	t.Parallel()
	postgres := testenv.PostgresServer(t)
	r := rig.Start(t, rig.Options{PostgresURL: postgres.URL(), Env: map[string]string{"SIMPOLL_LEASE": "10s"}})
	r.Set("polling.journal.max_mebibytes", "1")
	r.Config(JSON{"package_check_interval": 1})
	account := r.Account("a", JSON{"batch_size": 100}, simulator.Behaviour{})
	iccids := account.Add(300)
	r.Eventually("first readings", func() bool { return len(r.Events()) == len(iccids) })
	postgres.Kill()

	// Long names fill the journal in a few passes.
	q, passes := queue.New(r.Redis, "a"), 0
	look := func() *queue.Survey {
		survey, err := q.Look(t.Context())
		require.NoError(t, err)
		return &survey
	}
	name := func() string { return strconv.Itoa(passes) + strings.Repeat("x", 290) }
	for !look().JournalFull() {
		passes++
		for _, iccid := range iccids {
			account.UpdateCard(iccid, func(c *simulator.Card) { c.PackageName = name() })
		}
		r.Eventually("a pass, or a full journal", func() bool {
			snapshot, err := q.Read(t.Context(), iccids)
			require.NoError(t, err)
			return look().JournalFull() || !slices.ContainsFunc(snapshot.Entries, func(e queue.Entry) bool {
				c, _ := e.Card()
				return c.Values.Package.Name != name()
			})
		})
	}
	r.Eventually("the last tasks to end", func() bool { return look().HeldCards == 0 })
	assert.Empty(t, account.Watch(2*time.Second).Calls)
	assert.Less(t, look().JournalBytes, int64(5<<20/4))

	require.NoError(t, postgres.Start(t.Context()))
	account.AwaitPolled(time.Now(), iccids...)
	r.Eventually("the journal to drain", func() bool { return look().JournalBytes == 0 })
	r.Eventually("every change of every card", func() bool {
		return len(r.Events(pb.EventType_EVENT_TYPE_PACKAGE_CHANGED)) == (1+passes)*len(iccids)
	})
}

func TestARestoreEndsTheTaskOfACardWhoseMoveItUndoes(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{})
	r.Set("polling.task.step_timeout_seconds", "600")
	r.Config(JSON{"card_status_check_interval": 1})
	from, to := r.Account("from", nil, simulator.Behaviour{}), r.Account("to", nil, simulator.Behaviour{Hang: true})
	iccid := from.Add(1)[0]
	restore := rig.BackUp(t, r.Env["SIMPOLL_POSTGRES_URL"])
	r.Eventually("the move", func() bool {
		status, _ := r.Try("PATCH /v1/iot-cards/"+iccid, JSON{"account": to.ID, "allow_move": true})
		return status == http.StatusOK
	})
	r.Eventually("a call in the new account", func() bool { return len(to.Record().Calls) > 0 })

	restore()
	r.Eventually("it to be hung up", func() bool {
		return !slices.ContainsFunc(to.Record().Calls, func(c simulator.Call) bool { return !c.HungUp })
	})
	from.AwaitPolled(time.Now(), iccid)
}

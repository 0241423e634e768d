package topology

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/test/rig"
)

// published counts the messages that an nsqd has been given.
func published(t *testing.T, nsqd *rig.Process) (count int) {
	var stats struct {
		Topics []struct {
			Messages int `json:"message_count"`
		} `json:"topics"`
	}
	_, body := nsqd.Probe("/stats?format=json")
	require.NoError(t, json.Unmarshal([]byte(body), &stats), body)
	for _, topic := range stats.Topics {
		count += topic.Messages
	}
	return count
}

func TestOneOfTwoNSQDsDies(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{NSQDs: 2, Lookupd: true})
	f := newFleet(r, "a")
	r.Eventually("both to be used", func() bool { return published(t, r.NSQDs[0]) > 0 && published(t, r.NSQDs[1]) > 0 })
	r.NSQDs[0].Kill()
	f.works(r.Client)

	r.NSQDs[0].Start()
	r.NSQDs[0].AwaitReady()
	r.Eventually("it to be used again", func() bool { return published(t, r.NSQDs[0]) > 0 })
	r.NSQDs[1].Kill()
	f.works(r.Client)

	r.Lookupd.Kill()
	f.works(r.Client)
}

func TestNSQDoesNotFillWithoutExecutors(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{})
	f := newFleet(r, "a")
	f.works(r.Client)
	r.Executors[0].Kill()
	awaitStall(r, "a", "no executor")
	r.Eventually("the last offers to expire", func() bool { return f.Stats().GetLeasedCards() == 0 })

	before := published(t, r.NSQDs[0])
	r.Request("manual", f.iccids...)
	assert.Empty(t, f.Watch(3*time.Second).Calls)
	assert.Equal(t, before, published(t, r.NSQDs[0]))
	r.Executors[0].Start()
	f.works(r.Client)
}

func TestExecutorsCutOffFromNSQShowAsAStall(t *testing.T) {
	t.Parallel()
	r := startImpatient(t, rig.Options{})
	link := rig.Reroute(t, r.NSQDs[0].Addr, r.Executors...)
	f := newFleet(r, "a")
	f.works(r.Client)

	link.Cut()
	awaitStall(r, "a", "nsqd")
	link.Mend()
	f.works(r.Client)
	f.AwaitState(pb.AccountState_ACCOUNT_STATE_HEALTHY)
}

func TestTwoControlReplicas(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{Controls: 2})
	second := rig.NewClient(t, r.Controls[1], rig.AdminToken)
	f := newFleet(r, "a")
	f.works(second)
	before := len(second.Events(pb.EventType_EVENT_TYPE_USAGE_CHANGED))
	f.works(r.Client)
	assert.Len(t, second.Events(pb.EventType_EVENT_TYPE_USAGE_CHANGED), before+len(f.iccids), "each change is stored once")

	// A frozen replica may hold the account's locks, in Redis and in PostgreSQL.
	r.Controls[1].Signal(syscall.SIGSTOP)
	f.works(r.Client)
	r.Controls[1].Signal(syscall.SIGCONT)

	command := r.REST("POST /v1/iot-cards/"+f.iccids[0]+":stop", JSON{})
	r.Controls[0].Kill()
	assert.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, second.AwaitCommand(command["id"].(string)).GetState())
	r.FlushRedis()
	f.works(second)
}

func TestTwoDispatchers(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, rig.Options{Dispatchers: 2})
	f := newFleet(r, "a")
	f.works(r.Client)
	holder := func() int {
		id := f.Stats().GetDispatcher()
		return slices.IndexFunc(r.Dispatchers, func(p *rig.Process) bool { return id != "" && strings.Contains(p.Log(), id) })
	}
	var first int
	r.Eventually("a holder", func() bool {
		first = holder()
		return first >= 0
	})

	r.Dispatchers[first].Signal(syscall.SIGSTOP)
	r.Eventually("the other to take over", func() bool { return holder() == 1-first })
	f.works(r.Client)
	r.Dispatchers[first].Signal(syscall.SIGCONT)
	f.works(r.Client)

	r.Dispatchers[1-first].Kill()
	r.Eventually("the first to take it back", func() bool { return holder() == first })
	f.works(r.Client)
	assert.Empty(t, f.Record().Overlaps(time.Second))
}

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nsqio/go-nsq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/transport"
	"github.com/simpoll/simpoll/test/rig"
)

func TestNoCardIsLostToACrash(t *testing.T) {
	r := start(t, rig.Options{Executors: 2, Dispatchers: 2})
	r.Config(JSON{"card_status_check_interval": 1})
	account := r.Account("a", nil, Behaviour{Latency: 300 * time.Millisecond})
	iccids := account.Add(100)
	survives := func(fault func()) {
		t.Helper()
		account.AwaitCalls(20)
		fault()
		account.AwaitPolled(time.Now(), iccids...)
	}
	survives(r.Executors[0].Kill)
	assert.Positive(t, account.Stats().GetExpiredLeases(), "the executor died holding cards")
	survives(func() {
		holder := account.Stats().GetDispatcher()
		for _, dispatcher := range r.Dispatchers {
			if strings.Contains(dispatcher.Log(), holder) {
				dispatcher.Kill()
			}
		}
		require.NotEqual(t, r.Dispatchers[0].Running(), r.Dispatchers[1].Running())
	})
	survives(func() {
		r.NSQDs[0].Kill()
		r.Eventually("the stall to show", func() bool { return strings.Contains(account.Stats().GetCause(), "nsqd") })
		r.NSQDs[0].Start()
	})
	assert.Empty(t, account.Record().Overlaps(hangUpSlack))
	survives(r.FlushRedis)
	assert.LessOrEqual(t, account.Record().Rate().Most, 100)
	assert.Positive(t, r.Redis.PTTL(t.Context(), keyspace.SchedulerHeartbeat).Val())
}

func TestARebuildIsNoStampede(t *testing.T) {
	r := start(t)
	r.Set("polling.checkpoint.interval_seconds", "1")
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{})
	iccids := account.Add(20)
	r.Eventually("first readings", func() bool { return len(r.Events()) == len(iccids) })

	// This read changes nothing, so only a checkpoint can bring its time to PostgreSQL.
	firstRead := r.Card(iccids[0]).GetStatusReadAt().AsTime()
	r.REST("POST /v1/checks:request", JSON{"scene": "manual", "iccids": iccids[:1], "checks": []string{"CHECK_TYPE_CARD_STATUS"}, "wait_seconds": 30})
	secondRead := r.Card(iccids[0]).GetStatusReadAt().AsTime()
	require.True(t, secondRead.After(firstRead))
	r.Eventually("the checkpoint", func() bool { return storedReadTime(t, r, iccids[0]).Equal(secondRead) })

	r.FlushRedis()
	account.AwaitState(healthy)
	account.AwaitLoaded()
	assert.Equal(t, secondRead, r.State(iccids[0]).GetChecks()[0].GetLastCheckedAt().AsTime())
	assert.Empty(t, account.Watch(2*time.Second).Calls)
}

func TestARepeatedMessageRunsNothingTwice(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	account := r.Account("a", nil, Behaviour{Latency: 100 * time.Millisecond})
	producer, err := nsq.NewProducer(r.NSQDs[0].Addr, nsq.NewConfig())
	require.NoError(t, err)
	config := nsq.NewConfig()
	config.OutputBufferSize = -1
	spy, err := nsq.NewConsumer(transport.Topic("a"), "spy", config)
	require.NoError(t, err)
	producer.SetLogger(nil, nsq.LogLevelMax)
	spy.SetLogger(nil, nsq.LogLevelMax)
	var seen sync.Map
	spy.AddHandler(nsq.HandlerFunc(func(message *nsq.Message) error {
		if _, repeated := seen.LoadOrStore(string(message.Body), true); repeated {
			return nil
		}
		if err := producer.MultiPublish(transport.Topic("a"), [][]byte{message.Body, []byte("junk"), message.Body}); err != nil {
			return err
		}
		return producer.DeferredPublish(transport.Topic("a"), 500*time.Millisecond, message.Body)
	}))
	require.NoError(t, spy.ConnectToNSQD(r.NSQDs[0].Addr))
	defer spy.Stop()

	r.Config(JSON{"card_status_check_interval": hour})
	iccids := account.Add(100)
	account.AwaitPolled(time.Time{}, iccids...)
	account.Watch(time.Second)
	assert.Len(t, account.Record().Calls, len(iccids))
	assert.Greater(t, spy.Stats().MessagesFinished, uint64(30), "messages were repeated")
}

func TestAnExecutorStopsGracefully(t *testing.T) {
	r := start(t, rig.Options{Env: map[string]string{"SIMPOLL_LEASE": "5m", "SIMPOLL_SHUTDOWN_GRACE": "2s"}})
	r.Config(JSON{"card_status_check_interval": hour, "carddata_check_interval": hour})
	account := r.Account("a", JSON{"paused": true}, Behaviour{Latency: time.Second})
	iccids := account.Add(2)
	quick, hung := iccids[0], iccids[1]
	account.AddFault(Fault{ICCID: hung, Effect: simulator.Hang, Times: 1})
	account.Patch(JSON{"paused": false})
	r.Eventually("both calls", func() bool { return account.TotalCalls() >= 2 })

	assert.Zero(t, r.Executors[0].Stop())
	assert.Zero(t, account.Stats().GetLeasedCards(), "no lease is left to run out")
	assert.NotNil(t, r.State(quick).GetChecks()[0].GetLastSuccessAt(), "a call under way is finished")
	assert.Zero(t, r.State(hung).GetChecks()[0].GetConsecutiveFailures(), "one cut short is no failure")
	assert.Equal(t, "no executor is alive", account.Stats().GetCause())

	r.AddExecutor()
	for _, iccid := range iccids {
		r.Eventually("the rest of the task", func() bool { return r.Card(iccid).UsedBytes != nil })
	}
	assert.Len(t, account.Record().For(quick).Of(simulator.Status).Calls, 1)
	assert.Zero(t, r.Dispatchers[0].Stop())
	assert.Zero(t, r.Controls[0].Stop())
}

func TestALongCallKeepsItsLease(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	r.Config(JSON{"card_status_check_interval": hour})
	account := r.Account("a", nil, Behaviour{Latency: 5 * time.Second})
	iccid := account.Add(1)[0]
	r.Eventually("the value", func() bool { return r.Card(iccid).Status != nil })
	assert.Len(t, account.Record().Calls, 1, fmt.Sprint("the lease is ", r.Env["SIMPOLL_LEASE"]))
}

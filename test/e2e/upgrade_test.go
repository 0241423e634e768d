package e2e

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/test/rig"
)

// underLoad makes some changes while a backlog is polled and a backend requests checks, and asserts that nobody noticed.
func underLoad(t *testing.T, options rig.Options, change func(*rig.Rig, *rig.Account)) {
	const qps, lease = 50, 30 * time.Second
	options.Controls, options.Env = 2, map[string]string{"SIMPOLL_LEASE": lease.String()}
	r := rig.Start(t, options)
	account := r.Account("a", JSON{"qps": qps}, Behaviour{Latency: 100 * time.Millisecond})
	iccids := account.Add(100)
	r.Config(JSON{"card_status_check_interval": 1})
	account.AwaitPolled(time.Time{}, iccids...)

	// It stands for a DNS name with both replicas' addresses.
	replicas := manual.NewBuilderWithScheme("replicas")
	replicas.InitialState(resolver.State{Addresses: []resolver.Address{{Addr: r.Controls[0].Addr}, {Addr: r.Controls[1].Addr}}})
	conn, err := apiclient.Dial("replicas:///control", r.As(JSON{"name": "backend", "role": "ROLE_BACKEND"}).Token, grpc.WithResolvers(replicas), apiclient.WithRetries())
	require.NoError(t, err)
	defer conn.Close()
	var (
		backends sync.WaitGroup
		answered atomic.Int64
	)
	load, stop := context.WithCancel(t.Context())
	defer backends.Wait()
	defer stop()
	for _, iccid := range iccids[:4] {
		backends.Go(func() {
			for daemon.Sleep(load, 5*time.Millisecond) {
				reply, err := pb.NewCheckServiceClient(conn).RequestCheck(t.Context(), &pb.RequestCheckRequest{Scene: "device_operation", Iccids: []string{iccid}})
				if !assert.NoError(t, err) {
					return
				}
				assert.Contains(t, []pb.CheckOutcome{pb.CheckOutcome_CHECK_OUTCOME_QUEUED, pb.CheckOutcome_CHECK_OUTCOME_MERGED}, reply.GetResults()[0].GetOutcome())
				answered.Add(1)
			}
		})
	}

	change(r, account)
	changed := time.Now()
	account.AwaitPolled(changed, iccids...)
	record := account.Record()
	assert.Greater(t, answered.Load(), int64(100))
	assert.LessOrEqual(t, record.Rate().Most, qps, "the limit")
	assert.Empty(t, record.Overlaps(hangUpSlack))
	assert.Zero(t, account.Stats().GetExpiredLeases())
	for iccid, calls := range record.ByCard() {
		for i := 1; i < len(calls); i++ {
			require.Less(t, calls[i].Start.Sub(calls[i-1].Start), lease*2/3, "%s waited out a lease or a lock", iccid)
		}
	}
}

// roll restarts processes one at a time.
func roll(t *testing.T, account *rig.Account, processes ...*rig.Process) {
	t.Helper()
	for _, p := range processes {
		require.Zero(t, p.Stop())
		p.Start()
		p.AwaitReady()
		account.AwaitCalls(20)
	}
}

func TestARollingRestartBreaksNothing(t *testing.T) {
	underLoad(t, rig.Options{Dispatchers: 2}, func(r *rig.Rig, account *rig.Account) {
		roll(t, account, r.Controls...)
		roll(t, account, r.Dispatchers...)
		for range 4 {
			r.AddExecutor().AwaitReady()
		}
		roll(t, account, r.Executors...)
		for _, p := range r.Executors[2:] {
			require.Zero(t, p.Stop())
		}
		assert.Len(t, r.Stats().GetExecutors(), 2)
	})
}

func TestALaterReleasesAdditiveMigrationIsNoObstacle(t *testing.T) {
	underLoad(t, rig.Options{}, func(r *rig.Rig, account *rig.Account) {
		for _, table := range []string{"tb_iot_card", "tb_carrier_account", "tb_polling_config", "tb_card_command", "tb_card_count", "tb_event", "tb_api_token", "tb_job_item"} {
			sql(t, r, "ALTER TABLE "+table+" ADD COLUMN novelty text NOT NULL DEFAULT ''")
		}
		sql(t, r, "CREATE TABLE tb_novelty (id bigint); INSERT INTO tb_schema_version (version_id, is_applied) VALUES (9999, true)")
		write := func() {
			iccids := account.Add(2)
			account.Patch(JSON{"guard_ms": 41})
			assert.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, r.AwaitCommand(r.REST("POST /v1/iot-cards/"+iccids[0]+":stop", JSON{})["id"].(string)).GetState())
		}
		write()
		roll(t, account, r.Controls...)
		write()
	})
}

func TestTheSecretKeyIsRotatedWithNoDowntime(t *testing.T) {
	newKey := strings.Repeat("B", 42) + "A="
	underLoad(t, rig.Options{}, func(r *rig.Rig, account *rig.Account) {
		r.REST("POST /v1/webhooks", JSON{"url": account.URL, "disabled": true})
		step := func(key, oldKeys string) {
			for _, p := range r.Controls {
				p.Env["SIMPOLL_SECRET_KEY"], p.Env["SIMPOLL_OLD_SECRET_KEYS"] = key, oldKeys
				roll(t, account, p)
				account.Patch(JSON{"credentials": account.Credentials()})
			}
		}
		step(rig.SecretKey, newKey)
		step(newKey, strings.Repeat("A", 43)+"=,"+rig.SecretKey)
		last := r.Controls[1]
		r.Eventually("the word that it is done", func() bool {
			return strings.Contains(last.Log()[strings.LastIndex(last.Log(), `"started"`):], "every stored secret is sealed with the current key")
		})
		step(newKey, "")

		last.Stop()
		last.Env["SIMPOLL_SECRET_KEY"] = rig.SecretKey
		last.Start()
		assert.NotZero(t, last.Wait(), "the old key opens nothing now")
	})
}

func assertTooOld(t *testing.T, store string, processes ...*rig.Process) {
	t.Helper()
	for _, p := range processes {
		assert.NotZero(t, p.Wait(), "while running")
		p.Start()
		assert.NotZero(t, p.Wait(), "at start")
		assert.Equal(t, 2, strings.Count(p.Log(), store+" needs v99.0.0 or later"), p.Name)
	}
}

func TestAProgramOlderThanTheSchemaStops(t *testing.T) {
	r := start(t)
	sql(t, r, "UPDATE tb_compatibility SET oldest_release = 'v99.0.0'")
	assertTooOld(t, "PostgreSQL's schema", r.Controls[0])
}

func TestAProgramOlderThanRedisLayoutStops(t *testing.T) {
	r := start(t)
	r.FlushRedis()
	r.Eventually("the record to be put back", func() bool {
		return r.Redis.Get(t.Context(), keyspace.OldestReleaseKey).Val() == keyspace.OldestRelease
	})
	r.Eventually("a service to stop", func() bool {
		require.NoError(t, r.Redis.Set(t.Context(), keyspace.OldestReleaseKey, "v99.0.0", 0).Err())
		return !r.Executors[0].Running()
	})
	assertTooOld(t, "Redis's layout", r.Controls[0], r.Dispatchers[0], r.Executors[0])
}

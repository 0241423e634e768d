package topology

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

func TestSentinelFailsOver(t *testing.T) {
	t.Parallel()
	primary := rig.StartRedisNode(t)
	replica := primary.Replica()
	sentinel := rig.StartRedisNode(t, "--sentinel")
	// Until it has the password it takes the primary for down, so the short patience comes last.
	sentinel.Do("sentinel", "monitor", "main", "127.0.0.1", primary.Port(), 1)
	sentinel.Do("sentinel", "set", "main", "auth-pass", primary.Password(), "failover-timeout", 3000)
	rig.Eventually(t, "Sentinel to know the replica", func() bool {
		return strings.Contains(fmt.Sprint(sentinel.Do("sentinel", "replicas", "main")), "master-link-status:ok")
	})
	r := rig.Start(t, rig.Options{
		RedisURL: fmt.Sprintf("redis+sentinel://:%s@%s?master_name=main&password=%[1]s", primary.Password(), sentinel.Addr()),
	})
	f := newFleet(r, "a")
	f.works(r.Client)

	primary.Kill()
	sentinel.Do("sentinel", "set", "main", "down-after-milliseconds", 1000)
	command := r.REST("POST /v1/iot-cards/"+f.iccids[0]+":stop", JSON{})
	f.works(r.Client)
	assert.Equal(t, "master", replica.Do("role").([]any)[0])
	assert.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, r.AwaitCommand(command["id"].(string)).GetState(), "it was taken with no Redis")
}

func TestAccountsSpreadOverACluster(t *testing.T) {
	t.Parallel()
	const slots = 16384
	var (
		nodes    []*rig.RedisNode
		busPorts []string
	)
	for i := range 3 {
		_, bus, err := net.SplitHostPort(testenv.FreeAddr(t))
		require.NoError(t, err)
		node := rig.StartRedisNode(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		nodes, busPorts = append(nodes, node), append(busPorts, bus)
		node.Do("cluster", "addslotsrange", i*slots/3, (i+1)*slots/3-1)
		node.Do("cluster", "set-config-epoch", i+1)
		for j, other := range nodes[:i] {
			node.Do("cluster", "meet", "127.0.0.1", other.Port(), busPorts[j])
		}
	}
	for _, node := range nodes {
		rig.Eventually(t, "the cluster to form", func() bool { return strings.Contains(node.Do("cluster", "info").(string), "cluster_state:ok") })
	}
	r := rig.Start(t, rig.Options{RedisURL: strings.Replace(nodes[0].URL(), "redis", "redis+cluster", 1)})
	// These names fall to the three nodes in turn.
	fleets := []fleet{newFleet(r, "b"), newFleet(r, "c"), newFleet(r, "a")}
	for i, f := range fleets {
		f.works(r.Client)
		assert.Contains(t, nodes[i].Do("keys", "*"), "sp:{"+f.ID+"}:cards")
	}

	moved := fleets[0].iccids[0]
	r.REST("PATCH /v1/iot-cards/"+moved, JSON{"account": "c", "allow_move": true})
	fleets[1].AwaitPolled(time.Time{}, moved)
	carryOut(t, r.Client, moved, "stop")

	nodes[2].Do("flushall")
	nodes[2].Do("script", "flush")
	fleets[2].works(r.Client)
}

func TestRedisRestartsEmpty(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisNode(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL()})
	f := newFleet(r, "a")
	f.works(r.Client)

	redis.Kill()
	awaitStall(r, "a", "Redis")
	status, _ := r.Executors[0].Probe("/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	f.iccids = append(f.iccids, f.Add(2)...)
	require.NoError(t, redis.Start(t.Context()))
	f.works(r.Client)
}

func TestAStaleReplicaSendsNoOldCommand(t *testing.T) {
	t.Parallel()
	primary := rig.StartRedisNode(t)
	link := rig.NewLink(t, primary.Addr())
	r := rig.Start(t, rig.Options{RedisURL: strings.Replace(primary.URL(), primary.Addr(), link.Addr, 1)})
	f := newFleet(r, "a")
	f.works(r.Client)
	commanded, deleted := f.iccids[0], f.iccids[1]

	// The replica is cut off while it has a stop that is due and not sent.
	r.Executors[0].Stop()
	stop := r.REST("POST /v1/iot-cards/"+commanded+":stop", JSON{})
	r.Eventually("the stop to be in Redis", func() bool { return f.Stats().GetLanes()[0].GetDue() == 1 })
	replica := primary.Replica()
	replica.Do("replicaof", "no", "one")
	r.Executors[0].Start()
	r.AwaitCommand(stop["id"].(string))
	carryOut(t, r.Client, commanded, "resume")
	r.REST("DELETE /v1/iot-cards/"+deleted, nil)
	f.iccids = append(f.iccids[2:], f.Add(1)...)

	// With control away nothing corrects the replica, which polls on but sends no command.
	r.Controls[0].Kill()
	primary.Kill()
	failedOver := time.Now()
	link.Point(replica.Addr())
	f.AwaitPolled(time.Now().Add(time.Second), commanded, deleted)
	r.Controls[0].Start()
	r.Controls[0].AwaitReady()
	f.works(r.Client)
	f.AwaitLoaded()
	assert.Empty(t, f.Record().Since(failedOver).Of(simulator.Stop, simulator.Resume).Calls)
	carryOut(t, r.Client, commanded, "stop")
}

func TestARedisThatMayEvictIsRefused(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisNode(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL()})
	f := newFleet(r, "a")
	services := []*rig.Process{r.Controls[0], r.Dispatchers[0], r.Executors[0]}
	for _, p := range services {
		p.Kill()
	}
	redis.Do("flushall")
	redis.Do("config", "set", "maxmemory-policy", "allkeys-lru")
	for _, p := range services {
		p.Start()
		r.Eventually(p.Name+" to refuse it", func() bool { return strings.Contains(p.Log(), "set it to noeviction") })
		status, body := p.Probe("/readyz")
		assert.Equal(t, http.StatusServiceUnavailable, status)
		assert.Contains(t, body, "redis")
	}
	assert.Zero(t, redis.Do("dbsize"))

	redis.Do("config", "set", "maxmemory-policy", "noeviction")
	f.works(r.Client)
}

func TestRedisOutOfMemoryLosesNothing(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisNode(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL(), Env: map[string]string{"SIMPOLL_LEASE": "10s"}})
	f := newFleet(r, "a")
	f.works(r.Client)
	f.Adjust(func(b *simulator.Behaviour) { b.Latency = 3 * time.Second })
	figure, changedAt := f.use(), time.Now()
	r.Eventually("a call for each card to be under way", func() bool { return len(f.Record().Since(changedAt).ByCard()) == len(f.iccids) })

	redis.Do("config", "set", "maxmemory", "1")
	f.Adjust(func(b *simulator.Behaviour) { b.Latency = 0 })
	f.awaitStored(r.Client, figure)
	awaitStall(r, "a", "OOM")
	status, _ := r.Try("POST /v1/checks:request", JSON{"scene": "manual", "iccids": f.iccids})
	assert.Equal(t, http.StatusServiceUnavailable, status, "a request that cannot be kept is refused")
	command := r.REST("POST /v1/iot-cards/"+f.iccids[0]+":stop", JSON{})
	f.iccids = append(f.iccids, f.Add(2)...)

	redis.Do("config", "set", "maxmemory", "0")
	f.works(r.Client)
	assert.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, r.AwaitCommand(command["id"].(string)).GetState())
}

func TestPollingGoesOnWhenRedisIsFurtherAwayThanTheGuard(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisNode(t)
	r := startImpatient(t, rig.Options{RedisURL: redis.URL()})
	link := rig.Reroute(t, redis.Addr(), r.Executors...)
	f := newFleet(r, "a")
	f.works(r.Client)

	link.Slow(200 * time.Millisecond)
	f.AwaitCalls(20)
	f.works(r.Client)
	f.AwaitState(pb.AccountState_ACCOUNT_STATE_HEALTHY)
}

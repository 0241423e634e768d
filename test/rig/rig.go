// Package rig runs the built programs of bin/ on real Redis, PostgreSQL and NSQ,
// against simulated carriers, all on loopback.
package rig

import (
	"cmp"
	"maps"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/testenv"
)

// The secrets that every rig uses.
const (
	AdminToken   = "admin-token-for-tests"
	ServiceToken = "service-token-for-tests"
	SecretKey    = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
)

// Options shape a rig. The zero value is one of everything, with a lease of 2 s.
type Options struct {
	Controls, Dispatchers, Executors, NSQDs int
	// Lookupd makes the services find nsqd through an nsqlookupd.
	Lookupd bool
	// RedisURL and PostgresURL name the test's own servers.
	RedisURL, PostgresURL string
	// Env adds to, or overrides, the services' variables.
	Env map[string]string
	// KeepDefaultConfig keeps the polling config that a new database has.
	KeepDefaultConfig bool
}

// Rig is one installation. Its Client talks to the first control.
type Rig struct {
	*Client
	Redis                                   redis.UniversalClient
	Controls, Dispatchers, Executors, NSQDs []*Process
	Lookupd                                 *Process
	// Env is what every service gets.
	Env map[string]string
}

// Start starts an installation that ends with the test, and waits until it is ready.
func Start(t testing.TB, o Options) *Rig {
	t.Helper()
	if o.RedisURL == "" {
		o.RedisURL = testenv.Redis(t)
	}
	if o.PostgresURL == "" {
		o.PostgresURL = testenv.Postgres(t)
	}
	rdb, err := keyspace.Open(o.RedisURL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = rdb.Close() })
	r := &Rig{Client: &Client{T: t}, Redis: rdb, Env: map[string]string{
		"SIMPOLL_REDIS_URL": o.RedisURL, "SIMPOLL_POSTGRES_URL": o.PostgresURL, "SIMPOLL_LEASE": "2s",
		"SIMPOLL_ADMIN_TOKEN": AdminToken, "SIMPOLL_SERVICE_TOKEN": ServiceToken, "SIMPOLL_SECRET_KEY": SecretKey,
	}}
	r.startNSQ(o)
	maps.Copy(r.Env, o.Env)
	for range cmp.Or(o.Controls, 1) {
		control := r.service("control", map[string]string{"SIMPOLL_GRPC_LISTEN": testenv.FreeAddr(t)})
		control.Addr = control.Env["SIMPOLL_GRPC_LISTEN"]
		r.Controls = append(r.Controls, control)
	}
	r.AwaitReady()
	r.Client = NewClient(t, r.Controls[0], AdminToken)
	for range cmp.Or(o.Dispatchers, 1) {
		r.AddDispatcher()
	}
	for range cmp.Or(o.Executors, 1) {
		r.AddExecutor()
	}
	r.AwaitReady()
	if !o.KeepDefaultConfig {
		r.REST("DELETE /v1/polling-configs/1", nil)
	}
	r.Eventually("the executors to be counted", func() bool { return len(r.Stats().GetExecutors()) == len(r.Executors) })
	return r
}

func (r *Rig) startNSQ(o Options) {
	t := r.T
	var flags, addresses []string
	if o.Lookupd {
		r.Lookupd = &Process{Name: "nsqlookupd", Addr: testenv.FreeAddr(t), HTTP: testenv.FreeAddr(t), ready: "/ping"}
		r.Lookupd.Args = []string{"--tcp-address", r.Lookupd.Addr, "--http-address", r.Lookupd.HTTP, "--broadcast-address", "127.0.0.1", "--log-level", "warn"}
		Launch(t, r.Lookupd).AwaitReady()
		flags, r.Env["SIMPOLL_NSQLOOKUPD"] = []string{"--lookupd-tcp-address", r.Lookupd.Addr}, r.Lookupd.HTTP
	}
	for range cmp.Or(o.NSQDs, 1) {
		nsqd := &Process{Name: "nsqd", Addr: testenv.FreeAddr(t), HTTP: testenv.FreeAddr(t), ready: "/ping"}
		nsqd.Args = append([]string{
			"--tcp-address", nsqd.Addr, "--http-address", nsqd.HTTP, "--https-address", net.JoinHostPort("127.0.0.1", "0"),
			"--broadcast-address", "127.0.0.1", "--data-path", t.TempDir(), "--log-level", "warn",
		}, flags...)
		r.NSQDs, addresses = append(r.NSQDs, Launch(t, nsqd)), append(addresses, nsqd.Addr)
	}
	if !o.Lookupd {
		r.Env["SIMPOLL_NSQD"] = strings.Join(addresses, ",")
	}
}

func (r *Rig) service(name string, own map[string]string) *Process {
	p := &Process{Name: "simpoll-" + name, HTTP: testenv.FreeAddr(r.T), Env: maps.Clone(r.Env), ready: "/readyz"}
	p.Env["SIMPOLL_HTTP_LISTEN"] = p.HTTP
	for key, value := range own {
		p.Env[key] = cmp.Or(r.Env[key], value)
	}
	return Launch(r.T, p)
}

// worker starts the nth of a kind. They take turns at the control replicas.
func (r *Rig) worker(name string, n int) *Process {
	return r.service(name, map[string]string{"SIMPOLL_CONTROL": r.Controls[n%len(r.Controls)].Addr})
}

// AddDispatcher starts one more.
func (r *Rig) AddDispatcher() *Process {
	r.Dispatchers = append(r.Dispatchers, r.worker("dispatcher", len(r.Dispatchers)))
	return r.Dispatchers[len(r.Dispatchers)-1]
}

// AddExecutor starts one more.
func (r *Rig) AddExecutor() *Process {
	r.Executors = append(r.Executors, r.worker("executor", len(r.Executors)))
	return r.Executors[len(r.Executors)-1]
}

// AwaitReady waits for every process that is running.
func (r *Rig) AwaitReady() {
	r.T.Helper()
	for _, kind := range [][]*Process{r.NSQDs, r.Controls, r.Dispatchers, r.Executors} {
		for _, p := range kind {
			if p.Running() {
				p.AwaitReady()
			}
		}
	}
}

// FlushRedis empties a Redis that is not a cluster.
func (r *Rig) FlushRedis() { require.NoError(r.T, r.Redis.FlushAll(r.T.Context()).Err()) }

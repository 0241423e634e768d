package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

func TestABadSettingIsNamedAtStart(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	refusal := func(name string, args []string, setting ...string) string {
		p := &rig.Process{Name: "simpoll-" + name, Args: args, Env: maps.Clone(r.Env)}
		p.Env["SIMPOLL_HTTP_LISTEN"], p.Env["SIMPOLL_GRPC_LISTEN"] = "127.0.0.1:0", "127.0.0.1:0"
		if setting != nil {
			p.Env[setting[0]] = setting[1]
		}
		assert.NotZero(t, rig.Launch(t, p).Wait())
		return p.Log()
	}
	for _, bad := range [][3]string{
		{"control", "SIMPOLL_SECRET_KEY", "short"},
		{"control", "SIMPOLL_SECRET_KEY", strings.Repeat("A", 43) + "="},
		{"control", "SIMPOLL_POSTGRES_URL", "postgres://user:hunter2@[nowhere"},
		{"control", "SIMPOLL_ADMIN_TOKEN", ""},
		{"control", "SIMPOLL_GRPC_LISTEN", r.Controls[0].Addr},
		{"dispatcher", "SIMPOLL_REDIS_URL", "redis://user:hunter2@[nowhere"},
		{"dispatcher", "SIMPOLL_LEASE", "1s"},
		{"dispatcher", "SIMPOLL_NSQD", ""},
		{"executor", "SIMPOLL_LEASE", "soon"},
		{"executor", "SIMPOLL_RENEW_INTERVAL", "2s"},
	} {
		log := refusal(bad[0], nil, bad[1], bad[2])
		assert.Contains(t, log, bad[1])
		assert.NotContains(t, log, "hunter2")
	}
	file := filepath.Join(t.TempDir(), "executor.yaml")
	require.NoError(t, os.WriteFile(file, []byte("leese: 5s\n"), 0o600))
	assert.Contains(t, refusal("executor", []string{"--config", file}), "leese")
}

func TestServicesWaitForTheirDependencies(t *testing.T) {
	t.Parallel()
	redis, postgres := testenv.RedisServer(t), testenv.PostgresServer(t)
	r := rig.Start(t, rig.Options{RedisURL: redis.URL(), PostgresURL: postgres.URL(), KeepDefaultConfig: true})
	services := []*rig.Process{r.Controls[0], r.Dispatchers[0], r.Executors[0]}
	redis.Kill()
	require.NoError(t, postgres.Stop())
	r.NSQDs[0].Kill()
	for _, p := range services {
		p.Kill()
		p.Start()
		r.Eventually(p.Name+" to be alive", func() bool {
			code, _ := p.Probe("/healthz")
			return code == 200
		})
		code, why := p.Probe("/readyz")
		assert.Equal(t, 503, code)
		assert.Contains(t, why, "redis")
	}
	r.Refuses(503, "GET /v1/carrier-accounts", nil, "waiting")

	require.NoError(t, redis.Start(t.Context()))
	require.NoError(t, postgres.Start(t.Context()))
	r.NSQDs[0].Start()
	r.AwaitReady()
	account := r.Account("a", nil, Behaviour{})
	account.AwaitPolled(time.Time{}, account.Add(1)...)
}

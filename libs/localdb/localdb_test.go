package localdb_test

import (
	"context"
	"net"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/localdb"
)

const patience = time.Minute

type starter func(context.Context, localdb.Options) (*localdb.Server, error)

// kinds gives each server with a client that counts its visits in the server's data.
var kinds = map[string]struct {
	start starter
	args  []string
	visit func(ctx context.Context, url string) (int64, error)
}{
	"redis":    {localdb.StartRedis, []string{"--appendonly", "yes", "--appendfsync", "always"}, visitRedis},
	"postgres": {localdb.StartPostgres, []string{"-c", "fsync=off"}, visitPostgres},
}

func visitRedis(ctx context.Context, url string) (int64, error) {
	opts, err := redis.ParseURL(url)
	if err != nil {
		return 0, err
	}
	client := redis.NewClient(opts)
	defer client.Close()
	return client.Incr(ctx, "visits").Result()
}

func visitPostgres(ctx context.Context, url string) (visits int64, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "CREATE TABLE IF NOT EXISTS visits (); INSERT INTO visits DEFAULT VALUES"); err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, "SELECT count(*) FROM visits").Scan(&visits)
	return visits, err
}

func mustStart(t *testing.T, start starter, opts localdb.Options) *localdb.Server {
	t.Helper()
	server, err := start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func TestLifeOfAServer(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private := t.TempDir()
			require.NoError(t, os.Chmod(private, 0o700))
			opts := localdb.Options{Dir: private + "/with space", Args: kind.args}
			server := mustStart(t, kind.start, opts)
			url := server.URL()
			requireVisit := func(want int64) {
				t.Helper()
				visits, err := kind.visit(t.Context(), url)
				require.NoError(t, err)
				require.Equal(t, want, visits)
			}
			requireVisit(1)

			_, err := kind.visit(t.Context(), name+"://simpoll:wrong@"+server.Addr())
			require.ErrorContains(t, err, "password")
			_, err = kind.start(t.Context(), opts)
			require.ErrorContains(t, err, "in use by another server")

			require.NoError(t, syscall.Kill(server.Pid(), syscall.SIGSTOP))
			server.Kill()
			require.NoError(t, server.Start(t.Context()))
			requireVisit(2)

			require.NoError(t, server.Stop())
			<-server.Done()
			require.NoError(t, server.Stop())

			opts.Port = server.Port()
			mustStart(t, kind.start, opts)
			requireVisit(3)
		})
	}
}

func TestATakenPortIsExplained(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			taken, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer taken.Close()
			_, err = kind.start(t.Context(), localdb.Options{Dir: t.TempDir(), Port: taken.Addr().(*net.TCPAddr).Port})
			require.ErrorContains(t, err, "Address already in use")
		})
	}
}

func TestRedisRoles(t *testing.T) {
	t.Parallel()
	primary := mustStart(t, localdb.StartRedis, localdb.Options{Dir: t.TempDir(), Args: []string{"--repl-diskless-sync-delay", "0"}})
	port := strconv.Itoa(primary.Port())
	busPort, err := localdb.FreePort()
	require.NoError(t, err)
	for want, args := range map[string][]string{
		"master_link_status:up": {"--replicaof", "127.0.0.1", port},
		"cluster_enabled:1":     {"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(busPort)},
		"name=main,status=ok":   {"--sentinel", "monitor", "main", "127.0.0.1", port, "1", "--sentinel", "auth-pass", "main", primary.Password()},
	} {
		server := mustStart(t, localdb.StartRedis, localdb.Options{Dir: t.TempDir(), Password: primary.Password(), Args: args})
		client := redis.NewClient(&redis.Options{Addr: server.Addr(), Password: primary.Password()})
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Contains(c, client.Info(t.Context()).Val(), want)
		}, patience, 20*time.Millisecond)
		require.NoError(t, client.Close())
	}
}

func TestFreePortsDiffer(t *testing.T) {
	seen := map[int]bool{}
	for range 250 {
		port, err := localdb.FreePort()
		require.NoError(t, err)
		require.False(t, seen[port])
		seen[port] = true
	}
}

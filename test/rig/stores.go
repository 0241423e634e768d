package rig

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/localdb"
)

// RedisNode is one Redis server of several, and a client of it alone.
type RedisNode struct {
	*localdb.Server
	Client redis.UniversalClient
	t      testing.TB
}

// StartRedisNode starts one that saves nothing and ends with the test. All have the same password.
func StartRedisNode(t testing.TB, args ...string) *RedisNode {
	t.Helper()
	server, err := localdb.StartRedis(t.Context(), localdb.Options{
		Dir: t.TempDir(), Password: "redis-password-for-tests", Args: append([]string{"--save", ""}, args...),
	})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := keyspace.Open(server.URL())
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return &RedisNode{server, client, t}
}

// Do runs a command that must succeed.
func (n *RedisNode) Do(args ...any) any {
	n.t.Helper()
	reply, err := n.Client.Do(n.t.Context(), args...).Result()
	require.NoError(n.t, err, args)
	return reply
}

// Replica starts one, and waits until it has caught up.
func (n *RedisNode) Replica() *RedisNode {
	n.t.Helper()
	n.Do("config", "set", "repl-diskless-sync-delay", "0")
	replica := StartRedisNode(n.t)
	replica.Do("replicaof", "127.0.0.1", strconv.Itoa(n.Port()))
	Eventually(n.t, "the replica to catch up", func() bool {
		return strings.Contains(replica.Client.Info(n.t.Context(), "replication").Val(), "master_link_status:up")
	})
	return replica
}

// BackUp copies a database, and gives a function that puts the copy in its place. Each ends its sessions.
func BackUp(t testing.TB, postgresURL string) (restore func()) {
	t.Helper()
	address, err := url.Parse(postgresURL)
	require.NoError(t, err)
	name := strings.TrimPrefix(address.Path, "/")
	address.Path = "template1"
	run := func(statements ...string) {
		t.Helper()
		conn, err := pgx.Connect(t.Context(), address.String())
		require.NoError(t, err)
		defer conn.Close(context.WithoutCancel(t.Context()))
		for _, statement := range statements {
			_, err := conn.Exec(t.Context(), statement)
			require.NoError(t, err, statement)
		}
	}
	shut := "ALTER DATABASE " + name + " ALLOW_CONNECTIONS false"
	evict := "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'"
	// The pause lets the sessions that were just starting show themselves.
	run(shut, evict, "SELECT pg_sleep(0.1)", evict, "CREATE DATABASE "+name+"_backup TEMPLATE "+name, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")
	return func() {
		t.Helper()
		run(shut, "DROP DATABASE "+name+" WITH (FORCE)", "ALTER DATABASE "+name+"_backup RENAME TO "+name)
	}
}

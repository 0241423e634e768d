package testenv_test

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
)

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
		require.NoError(t, err)
		// The connection stays open: that must not keep the database from being dropped.
		_, err = conn.Exec(t.Context(), "CREATE TABLE only_once (id int)")
		require.NoError(t, err)
	}
}

func TestEachRedisIsEmpty(t *testing.T) {
	for range 2 {
		opts, err := redis.ParseURL(testenv.Redis(t))
		require.NoError(t, err)
		client := redis.NewClient(opts)
		require.EqualValues(t, 1, client.Incr(t.Context(), "runs").Val())
		require.NoError(t, client.Close())
	}
}

func TestFreeAddrCanBeListenedOn(t *testing.T) {
	listener, err := net.Listen("tcp", testenv.FreeAddr(t))
	require.NoError(t, err)
	require.NoError(t, listener.Close())
}

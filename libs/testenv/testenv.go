// Package testenv gives tests real servers of their own, on loopback.
package testenv

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/localdb"
)

// Redis is the URL of a fresh Redis that ends with the test.
func Redis(t testing.TB) string {
	t.Helper()
	return RedisServer(t).URL()
}

// RedisServer is a fresh Redis that the test may stop, kill and start again.
// It saves nothing to disk unless args say so.
func RedisServer(t testing.TB, args ...string) *localdb.Server {
	t.Helper()
	server, err := localdb.StartRedis(t.Context(), localdb.Options{Dir: t.TempDir(), Args: append([]string{"--save", ""}, args...)})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

// FreeAddr is a loopback address on which nothing listens just now.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := localdb.FreePort()
	require.NoError(t, err)
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
}

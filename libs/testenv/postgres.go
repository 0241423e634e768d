package testenv

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/localdb"
)

var (
	postgresArgs = []string{"-c", "fsync=off", "-c", "full_page_writes=off", "-c", "max_connections=300"}
	databases    atomic.Int64
)

// Postgres is the URL of a fresh, empty database that is dropped after the
// test. The tests of one binary share the server.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := sharedPostgres()
	require.NoError(t, err)
	name := fmt.Sprintf("test_%d", databases.Add(1))
	execSQL(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { execSQL(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })

	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	address.Path = name
	return address.String()
}

// PostgresServer is a whole fresh server that the test may stop, kill and start again.
func PostgresServer(t testing.TB) *localdb.Server {
	t.Helper()
	server, err := localdb.StartPostgres(t.Context(), localdb.Options{Dir: t.TempDir(), Args: postgresArgs})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func execSQL(t testing.TB, server *localdb.Server, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // the test's context ends before its cleanups run
	conn, err := pgx.Connect(ctx, server.URL())
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	require.NoError(t, err)
}

var sharedPostgres = sync.OnceValues(func() (*localdb.Server, error) {
	dir, err := os.MkdirTemp("", "simpoll-postgres-")
	if err != nil {
		return nil, err
	}
	server, err := localdb.StartPostgres(context.Background(), localdb.Options{Dir: dir, Args: postgresArgs})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return server, removeAtExit(server, dir)
})

// removeAtExit leaves a shell to clear up, since a test binary has no exit hook.
// The shell waits on a pipe, which closes when this process ends in any way.
func removeAtExit(server *localdb.Server, dir string) error {
	const script = `read -r _; kill -QUIT "$1" && sleep 1; rm -rf "$2"`
	janitor := exec.Command("sh", "-c", script, "sh", strconv.Itoa(server.Pid()), dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := janitor.StdinPipe(); err != nil {
		return err
	}
	if err := janitor.Start(); err != nil {
		return err
	}
	go func() { _ = janitor.Wait() }() // also keeps the pipe from being collected
	return nil
}

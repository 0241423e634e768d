package localdb_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/localdb"
)

const parentDir = "LOCALDB_TEST_PARENT_DIR"

func TestNoChildOutlivesAKilledParent(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if dir := os.Getenv(parentDir); dir != "" { // this is the parent, started below
				fmt.Println(mustStart(t, kind.start, localdb.Options{Dir: dir, Args: kind.args}).Addr())
				_, _ = io.Copy(io.Discard, os.Stdin)
				return
			}
			dir := t.TempDir()
			parent := exec.Command(os.Args[0], "-test.run", t.Name())
			parent.Env = append(os.Environ(), parentDir+"="+dir)
			_, err := parent.StdinPipe()
			require.NoError(t, err)
			out, err := parent.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, parent.Start())
			var addr string
			_, err = fmt.Fscanln(out, &addr)
			require.NoError(t, err)
			require.True(t, listening(addr))

			require.NoError(t, parent.Process.Kill())
			require.Error(t, parent.Wait())

			// The directory is free only when the server's last process has gone.
			require.Eventually(t, func() bool {
				server, err := kind.start(t.Context(), localdb.Options{Dir: dir, Args: kind.args})
				return err == nil && server.Stop() == nil
			}, patience, 20*time.Millisecond)
		})
	}
}

func TestAServerOutlivesTheThreadThatAskedForIt(t *testing.T) {
	var (
		server *localdb.Server
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		server, err = localdb.StartRedis(t.Context(), localdb.Options{Dir: t.TempDir()})
	}()
	<-done
	require.NoError(t, err)
	defer server.Kill()
	require.Never(t, func() bool { return !listening(server.Addr()) }, 200*time.Millisecond, 20*time.Millisecond)
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

package rig

import (
	"bytes"
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// Bin is the path of a built program: in bin/, or else where SIMPOLL_TEST_BIN says.
func Bin(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(cmp.Or(os.Getenv("SIMPOLL_TEST_BIN"), filepath.Join(filepath.Dir(here), "..", "..", "bin")), name)
}

// Process is one of the built programs. It can be started again, on the same addresses.
type Process struct {
	Name string
	Args []string
	Env  map[string]string
	// Addr is its gRPC or TCP address, and HTTP that of its probes.
	Addr, HTTP string

	t     testing.TB
	ready string
	cmd   *exec.Cmd
	ended chan struct{}
	log   output
	// clients holds the gRPC connections to it.
	clients sync.Map
}

// Launch starts a process that ends with the test. If the test fails, the end of its log is shown.
func Launch(t testing.TB, p *Process) *Process {
	t.Helper()
	p.t = t
	p.Start()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Log(); t.Failed() && log != "" {
			t.Logf("%s said:\n%s", p.Name, log[max(len(log)-4000, 0):])
		}
	})
	return p
}

// Start starts the process again.
func (p *Process) Start() {
	p.t.Helper()
	cmd, ended := exec.Command(Bin(p.Name), p.Args...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, &p.log, &p.log
	for key, value := range p.Env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	cmd.SysProcAttr = diesWithParent()
	require.NoError(p.t, cmd.Start(), "run make build first")
	p.cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
}

// Running reports whether it has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Pid is the process id of its latest start.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends it a signal, such as SIGSTOP or SIGCONT.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.ended
}

// Stop sends SIGTERM, and gives the exit code.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait waits for it to end, and gives the exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		require.FailNow(p.t, p.Name+" did not end")
	}
	return p.cmd.ProcessState.ExitCode()
}

// Probe gets a path of its HTTP listener, and gives the status, or 0 for no answer.
func (p *Process) Probe(path string) (status int, body string) {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + p.HTTP + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	var text bytes.Buffer
	_, _ = text.ReadFrom(response.Body)
	return response.StatusCode, text.String()
}

// AwaitReady waits until it says that it is ready, and its clients reach it.
// One that failed to connect during a restart refuses calls until its next try.
func (p *Process) AwaitReady() {
	p.t.Helper()
	Eventually(p.t, p.Name+" to be ready", func() bool {
		require.True(p.t, p.Running(), "%s has ended", p.Name)
		status, _ := p.Probe(p.ready)
		return status == http.StatusOK
	})
	for client := range p.clients.Range {
		Eventually(p.t, "a client to reach "+p.Name, func() bool {
			_, err := grpc_health_v1.NewHealthClient(client.(*grpc.ClientConn)).Check(p.t.Context(), &grpc_health_v1.HealthCheckRequest{})
			return status.Code(err) != codes.Unavailable
		})
	}
}

// Log is all that it has printed.
func (p *Process) Log() string {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return p.log.text.String()
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

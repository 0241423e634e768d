package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/simpoll/simpoll/bench/internal/role"
	"github.com/simpoll/simpoll/bench/internal/tally"
	"github.com/simpoll/simpoll/libs/localdb"
)

// Program says how to start a child process.
type Program struct {
	Name, Path string
	Args, Env  []string
}

// Role is the benchmark's own program in a role.
func (l *Lab) Role(name string) Program {
	return Program{Name: name, Path: l.self, Env: []string{role.Variable + "=" + name}}
}

// With adds variables, each as NAME=value.
func (p Program) With(env ...string) Program {
	p.Env = slices.Concat(p.Env, env)
	return p
}

// Process is a child.
type Process struct {
	Name string
	// addr is that of its tally and its profiles.
	addr   string
	cmd    *exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
	err    error
}

// Start starts a process that is killed when ctx ends. It logs to standard error.
func (p Program) Start(ctx context.Context) (*Process, error) { return p.start(ctx, os.Stderr) }

// start passes on only those of the user's variables that tune Go, such as GOGC.
func (p Program) start(ctx context.Context, log io.Writer) (*Process, error) {
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	child := &Process{Name: p.Name, addr: addr, cmd: exec.CommandContext(ctx, p.Path, p.Args...), ended: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "GO") })
	child.cmd.Env = slices.Concat(inherited, p.Env, []string{tally.ListenVariable + "=" + addr})
	child.cmd.Stdout, child.cmd.Stderr, child.cmd.SysProcAttr = &child.output, log, diesWithParent()
	if err := child.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		child.err = child.cmd.Wait()
		close(child.ended)
	}()
	return child, nil
}

// Run runs a process to its end, and gives what it printed.
func (p Program) Run(ctx context.Context) ([]byte, error) {
	var log bytes.Buffer
	child, err := p.start(ctx, &log)
	if err != nil {
		return nil, err
	}
	if <-child.ended; child.err != nil {
		return nil, fmt.Errorf("%s: %w: %s", p.Name, child.err, &log)
	}
	return child.output.Bytes(), nil
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stop lets the process finish its work, and waits for its end.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	defer time.AfterFunc(30*time.Second, p.Kill).Stop()
	<-p.ended
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
}

// Fetch gets a path of the process's tally or profiles. It waits for a new process to listen.
func (p *Process) Fetch(ctx context.Context, path string) (body []byte, err error) {
	err = p.await(ctx, func() (err error) {
		body, err = Request(ctx, http.MethodGet, "http://"+p.addr+path, nil)
		return err
	})
	return body, err
}

// await tries until the process answers, or ends.
func (p *Process) await(ctx context.Context, try func() error) error {
	return Await(ctx, p.Name+" to answer", time.Minute, func() (bool, error) {
		select {
		case <-p.ended:
			return false, fmt.Errorf("it has ended with %s", p.cmd.ProcessState)
		default:
			return try() == nil, nil
		}
	})
}

func fetchJSON[T any](ctx context.Context, p *Process, path string) (value T, err error) {
	body, err := p.Fetch(ctx, path)
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

// Calls is how many calls the process's in-process carrier has had.
func (p *Process) Calls(ctx context.Context) (int64, error) {
	return fetchJSON[int64](ctx, p, "/calls")
}

// Times is when that carrier was first called for each card.
func (p *Process) Times(ctx context.Context) (tally.Times, error) {
	return fetchJSON[tally.Times](ctx, p, "/times")
}

// Request makes an HTTP request with the admin token, and fails unless the status is 200.
func Request(ctx context.Context, method, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}

func freeAddr() (string, error) {
	port, err := localdb.FreePort()
	return fmt.Sprintf("127.0.0.1:%d", port), err
}

// Package cli_test drives bin/simpoll against simpoll dev, as a user would.
package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

const (
	program  = "../../bin/simpoll"
	patience = time.Minute
	tick     = 100 * time.Millisecond
)

// The documented exit codes.
const (
	failed          = 1
	usage           = 2
	notFound        = 3
	refused         = 4
	unauthenticated = 5
	unreachable     = 6
	unfinished      = 7
)

// shared is the demo that all tests use, but for those that stop one.
var shared *instance

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "simpoll-cli-")
	if err == nil {
		shared, err = startDev(dir, nil, "--demo")
	}
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := errors.Join(shared.end(syscall.SIGTERM), os.RemoveAll(dir)); err != nil || code != 0 {
		log.Fatalf("%v; the log of simpoll dev:\n%s", err, shared.stderr.String())
	}
}

// output is a buffer that a test may read while a process writes.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// process is a run of simpoll in the background.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
	err            error
}

// command sees none of the developer's own SIMPOLL_ variables.
func command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SIMPOLL_") }), env...)
	return cmd
}

func start(env []string, args ...string) (*process, error) {
	p := &process{cmd: command(context.Background(), env, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w: run make build", err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

func (p *process) end(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal)
	<-p.done
	return p.err
}

// announcement waits for the first line of JSON.
func (p *process) announcement(into any) error {
	for deadline := time.After(patience); !strings.Contains(p.stdout.String(), "\n"); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-p.done:
			return fmt.Errorf("%w: %s", p.err, p.stderr.String())
		case <-deadline:
			return errors.Join(fmt.Errorf("not ready in time: %s", p.stderr.String()), p.end(syscall.SIGKILL))
		}
	}
	return json.NewDecoder(strings.NewReader(p.stdout.String())).Decode(into)
}

// instance is a running simpoll dev.
type instance struct {
	*process
	client
	Control   string `json:"control"`
	URL       string `json:"url"`
	TokenFile string `json:"token_file"`
	SignIn    string `json:"sign_in"`
	Demo      struct {
		Accounts []string `json:"accounts"`
		Cards    int      `json:"cards"`
		ICCID    string   `json:"iccid"`
	} `json:"demo"`
}

var freePorts = []string{"SIMPOLL_GRPC_LISTEN=127.0.0.1:0", "SIMPOLL_HTTP_LISTEN=127.0.0.1:0"}

func startDev(dir string, env []string, flags ...string) (*instance, error) {
	p, err := start(slices.Concat(freePorts, env), append([]string{"dev", "--json", "--data-dir", dir}, flags...)...)
	if err != nil {
		return nil, err
	}
	dev := &instance{process: p}
	if err := p.announcement(dev); err != nil {
		return nil, err
	}
	token, err := os.ReadFile(dev.TokenFile)
	dev.client = client{address: dev.Control, token: strings.TrimSpace(string(token))}
	return dev, err
}

// client runs simpoll against a control.
type client struct{ address, token, stdin string }

func (c client) env() []string {
	return []string{"SIMPOLL_CONTROL=" + c.address, "SIMPOLL_TOKEN=" + c.token}
}

func (c client) withStdin(text string) client {
	c.stdin = text
	return c
}

// exits runs a command that must end with a code.
func (c client) exits(t require.TestingT, code int, args ...string) (stdout, stderr string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var out, errs strings.Builder
	cmd := command(ctx, c.env(), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &out, &errs
	err := cmd.Run()
	require.Equal(t, code, cmd.ProcessState.ExitCode(), "simpoll %s: %v\n%s%s", strings.Join(args, " "), err, &out, &errs)
	return out.String(), errs.String()
}

// ok runs a command that must work, and returns its result.
func (c client) ok(t require.TestingT, args ...string) string {
	stdout, _ := c.exits(t, 0, args...)
	return stdout
}

// fails runs a command that must end with a code, and returns its error.
func (c client) fails(t require.TestingT, code int, args ...string) string {
	_, stderr := c.exits(t, code, args...)
	return stderr
}

// reply runs a command with --json.
func reply[M proto.Message](t require.TestingT, c client, into M, args ...string) M {
	require.NoError(t, protojson.Unmarshal([]byte(c.ok(t, append(args, "--json")...)), into))
	return into
}

func (c client) card(t require.TestingT, iccid string) *pb.Card {
	var shown struct{ Card json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(c.ok(t, "cards", "show", iccid, "--json")), &shown))
	card := &pb.Card{}
	require.NoError(t, protojson.Unmarshal(shown.Card, card))
	return card
}

// shows waits until a command's result matches a pattern.
func (c client) shows(t *testing.T, pattern string, args ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Regexp(t, pattern, c.ok(t, args...)) }, patience, tick)
}

func (c client) background(t *testing.T, args ...string) *process {
	t.Helper()
	p, err := start(c.env(), args...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = p.end(syscall.SIGKILL) })
	return p
}

func (o *output) awaits(t *testing.T, pattern string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Regexp(t, pattern, o.String()) }, patience, tick)
}

// account is a test's own, on a carrier that simpoll simulate runs.
type account struct {
	id, url string
	cards   []string
}

var serial atomic.Int64

func newICCID() string { return fmt.Sprintf("8944%016d", serial.Add(1)) }

func (c client) newAccount(t *testing.T, cards int, simulatorFlags ...string) account {
	t.Helper()
	var carrier struct {
		BaseURL     string          `json:"base_url"`
		Credentials json.RawMessage `json:"credentials"`
	}
	require.NoError(t, c.background(t, append([]string{"simulate", "--json", "--usage-rate", "0"}, simulatorFlags...)...).announcement(&carrier))
	a := account{id: fmt.Sprint("test-", serial.Add(1)), url: carrier.BaseURL}
	c.withStdin(string(carrier.Credentials)).ok(t, "accounts", "create", a.id, "--connector", "http", "--base-url", a.url, "--qps", "50", "--credentials-file", "-")
	// The account must not go on calling a port that its carrier has given up.
	t.Cleanup(func() { _ = command(context.Background(), c.env(), "accounts", "delete", a.id, "--force").Run() })
	for range cards {
		a.cards = append(a.cards, newICCID())
		c.ok(t, "cards", "add", a.cards[len(a.cards)-1], "--account", a.id)
	}
	return a
}

// admin changes the account's simulated carrier.
func (a account) admin(t *testing.T, method, path, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, a.url+"/admin/"+path, strings.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

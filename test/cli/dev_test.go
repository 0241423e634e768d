package cli_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
)

func ownDev(t *testing.T, dir string, env []string, flags ...string) *instance {
	t.Helper()
	dev, err := startDev(dir, env, flags...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = dev.end(syscall.SIGTERM) })
	return dev
}

// tryEveryCarrier checks, stops and resumes a card on each of the demo's accounts.
func tryEveryCarrier(t *testing.T, dev *instance) {
	require.Len(t, dev.Demo.Accounts, len(simulator.Formats()))
	assert.Equal(t, 10_000, dev.Demo.Cards)
	for _, account := range dev.Demo.Accounts {
		t.Run(account, func(t *testing.T) {
			t.Parallel()
			dev.shows(t, `\n\d+ `, "cards", "list", "--account", account, "--status", "active", "--limit", "1")
			cards := reply(t, dev.client, &pb.ListCardsResponse{}, "cards", "list", "--account", account, "--status", "active", "--limit", "1")
			iccid := cards.GetCards()[0].GetIccid()
			assert.Contains(t, dev.ok(t, "stop", iccid, "--wait"), "confirmed")
			assert.Contains(t, dev.ok(t, "check", iccid, "--checks", "card_status", "--wait"), "status suspended")
			assert.Contains(t, dev.ok(t, "resume", iccid, "--wait"), "confirmed")
		})
	}
}

func TestDemoPollsStopsAndResumesOnEveryCarrier(t *testing.T) {
	t.Parallel()
	tryEveryCarrier(t, shared)
	all := reply(t, shared.client, &pb.ListCardsResponse{}, "cards", "list", "--account", "demo-unicom", "--limit", "0")
	assert.Equal(t, 4000, len(all.GetCards())) //nolint:testifylint // Len would print them all.
}

func TestDemoGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := ownDev(t, dir, []string{"SIMPOLL_LEASE=2s"}, "--demo")
	assert.Equal(t, first.URL+"/#token="+first.token, first.SignIn)
	first.ok(t, "stop", first.Demo.ICCID, "--wait")
	configs := first.ok(t, "configs", "list")
	require.NoError(t, first.end(syscall.SIGTERM))

	second, err := start(freePorts, "dev", "--data-dir", dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, second.end(syscall.SIGTERM)) })
	second.stdout.awaits(t, "Ctrl-C stops it")
	advice := second.stdout.String()
	assert.Contains(t, advice, "10000 cards on 7 simulated accounts")
	assert.Contains(t, advice, "export SIMPOLL_TOKEN=$(cat ")
	assert.NotContains(t, advice, first.token)

	c := client{address: regexp.MustCompile(`export SIMPOLL_CONTROL=(\S+)`).FindStringSubmatch(advice)[1], token: first.token}
	assert.Equal(t, configs, c.ok(t, "configs", "list"))
	assert.Contains(t, c.ok(t, "check", first.Demo.ICCID, "--wait"), "status suspended")
	// This carrier's access token was lost with its simulator.
	assert.Contains(t, c.ok(t, "check", "89860477000000000001", "--wait"), "status active")
}

func TestDevRefusesWhatAnotherHolds(t *testing.T) {
	t.Parallel()
	assert.Contains(t, shared.fails(t, failed, "dev", "--data-dir", filepath.Dir(shared.TokenFile)), "another simpoll dev")
	_, err := startDev(t.TempDir(), []string{"SIMPOLL_GRPC_LISTEN=" + shared.Control})
	assert.ErrorContains(t, err, "SIMPOLL_GRPC_LISTEN")
}

// descendants are found by their parents' ids, so they must be taken while dev runs.
func descendants(t *testing.T, pid string) (pids []string) {
	t.Helper()
	for id, p := range processes(t) {
		if p.parent == pid {
			pids = append(append(pids, id), descendants(t, id)...)
		}
	}
	return pids
}

type processEntry struct{ parent, state string }

func processes(t require.TestingT) map[string]processEntry {
	listing, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,stat=").Output()
	require.NoError(t, err)
	all := map[string]processEntry{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		all[fields[0]] = processEntry{fields[1], fields[2]}
	}
	return all
}

func requireEnded(t require.TestingT, pids []string) {
	all := processes(t)
	for _, pid := range pids {
		p, listed := all[pid]
		require.True(t, !listed || strings.HasPrefix(p.state, "Z"), "process %s is left", pid)
	}
}

func TestDevEndsWhenADatabaseDoes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dev := ownDev(t, dir, nil)
	children := descendants(t, strconv.Itoa(dev.cmd.Process.Pid))
	pidFile, err := os.ReadFile(filepath.Join(dir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGQUIT))

	dev.stderr.awaits(t, "simpoll: postgres has ended")
	<-dev.done
	assert.Equal(t, failed, dev.cmd.ProcessState.ExitCode())
	requireEnded(t, children)
}

func TestDevLeavesNoChildAndKeepsItsData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const token = "a-token-of-the-users-own"
	dev := ownDev(t, dir, []string{"SIMPOLL_ADMIN_TOKEN=" + token, "SIMPOLL_LEASE=2s"})
	require.Equal(t, token, dev.token)
	sameAddress := []string{"SIMPOLL_GRPC_LISTEN=" + dev.Control, "SIMPOLL_LEASE=2s"}
	a, iccid := dev.newAccount(t, 0), newICCID()
	dev.ok(t, "cards", "add", iccid) // into the only account
	dev.shows(t, `\nstatus .* active\n`, "cards", "show", iccid)
	follower := dev.background(t, "events", "--follow", "--types", "status_changed")
	follower.stderr.awaits(t, "Following")

	children := descendants(t, strconv.Itoa(dev.cmd.Process.Pid))
	require.GreaterOrEqual(t, len(children), 2)
	require.NoError(t, dev.end(syscall.SIGTERM), dev.stderr.String())
	requireEnded(t, children)
	assert.NotRegexp(t, "WRN|ERR", dev.stderr.String(), "an orderly run is quiet")

	dev = ownDev(t, dir, sameAddress)
	dev.ok(t, "stop", iccid, "--wait")
	follower.stdout.awaits(t, "status active -> status suspended")

	children = descendants(t, strconv.Itoa(dev.cmd.Process.Pid))
	require.Error(t, dev.end(syscall.SIGKILL))
	require.EventuallyWithT(t, func(t *assert.CollectT) { requireEnded(t, children) }, patience, tick)

	dev = ownDev(t, dir, sameAddress)
	assert.Equal(t, pb.CardStatus_CARD_STATUS_SUSPENDED, dev.card(t, iccid).GetStatus())
	a.admin(t, http.MethodPatch, "cards/"+iccid, `{"status": "terminated"}`)
	dev.ok(t, "check", iccid)
	follower.stdout.awaits(t, "status suspended -> status terminated")
	assert.NoError(t, follower.end(syscall.SIGINT))
	assert.Equal(t, 2, strings.Count(follower.stdout.String(), "\n"), "each event once:\n%s", follower.stdout.String())
}

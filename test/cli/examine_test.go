package cli_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
)

func TestExportWritesWholeFilesOnly(t *testing.T) {
	t.Parallel()
	a, dir := shared.newAccount(t, 2), t.TempDir()
	assert.Contains(t, shared.ok(t, "cards", "export", "-", "--account", a.id), a.cards[1])
	assert.Contains(t, shared.ok(t, "alerts", "export", "-", "--account", a.id), "last_error")

	path := filepath.Join(dir, "cards.xlsx")
	shared.ok(t, "cards", "export", path, "--account", a.id)
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "PK", string(whole[:2]))
	assert.Contains(t, shared.ok(t, "cards", "import", path), "updated 2")

	assert.Contains(t, shared.fails(t, refused, "cards", "export", path, "--account", "nowhere"), "no account")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, whole, after)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestAnAccountsTestShowsValuesOrFaults(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 0)
	assert.Regexp(t, `card_status +ok .*active`, shared.ok(t, "accounts", "test", a.id, "--iccid", newICCID()))
	shown, _ := shared.exits(t, failed, "accounts", "test", a.id, "--iccid", newICCID(), "--credential", "api_key=wrong")
	assert.Regexp(t, `card_status +credentials_refused .*401`, shown)
	shared.fails(t, usage, "accounts", "test", a.id)
}

func TestTheDoctorsExitCodeTells(t *testing.T) {
	dev, err := startDev(t.TempDir(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, dev.end(syscall.SIGTERM)) })
	dev.shows(t, `ok +executors`, "doctor")
	dev.ok(t, "settings", "set", "polling.scheduler.mode", "legacy")
	assert.Regexp(t, `warning +settings .*legacy.*\n +-> When`, dev.ok(t, "doctor"))
	dev.fails(t, failed, "doctor", "--strict")

	shown, _ := client{address: testenv.FreeAddr(t), token: dev.token}.exits(t, unreachable, "doctor")
	assert.Regexp(t, `failure +control .*\n +-> Set SIMPOLL_CONTROL`, shown)
}

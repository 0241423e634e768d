package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/testenv"
)

func TestConnectionFailuresHaveTheirOwnCodes(t *testing.T) {
	assert.Contains(t, client{address: shared.address}.fails(t, unauthenticated, "status"), "set SIMPOLL_TOKEN")
	assert.Contains(t, client{address: shared.address, token: "wrong"}.fails(t, unauthenticated, "events", "--follow"), "does not accept")
	nowhere := client{address: testenv.FreeAddr(t), token: shared.token}
	assert.Contains(t, nowhere.fails(t, unreachable, "status", "--watch"), nowhere.address)
	assert.Contains(t, nowhere.ok(t, "version", "--json"), `{"version":`)
	assert.Contains(t, shared.fails(t, usage, "status", "--nonsense"), "simpoll status --help")
}

func TestAccounts(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 1)
	assert.Regexp(t, `unicom +China Unicom.* app_id`, shared.ok(t, "accounts", "connectors"))
	assert.Regexp(t, a.id+` +http +50 `, shared.ok(t, "accounts", "list"))

	changed := reply(t, shared.client, &pb.CarrierAccount{}, "accounts", "update", a.id, "--min-command-gap", "2m")
	assert.EqualValues(t, 120, changed.GetMinCommandGapSeconds())
	assert.EqualValues(t, 50, changed.GetQps(), "a field that was not named has changed")
	assert.Regexp(t, `min command gap +2m\n`, shared.ok(t, "accounts", "show", a.id))

	shared.ok(t, "accounts", "params", a.id, "--priority-share", "0.25")
	assert.Regexp(t, `priority share +0.25\n`, shared.ok(t, "accounts", "params", a.id))

	shared.ok(t, "accounts", "pause", a.id)
	shared.shows(t, a.id+` +paused`, "status")
	shared.ok(t, "accounts", "resume", a.id)
	shared.shows(t, a.id+` +healthy`, "status")

	assert.NotContains(t, shared.ok(t, "accounts", "update", a.id, "--credential", "api_key=hunter2", "--json"), "hunter2")
	assert.Contains(t, shared.fails(t, refused, "accounts", "update", a.id, "--qps", "0"), "qps")
	shared.fails(t, refused, "accounts", "delete", a.id)
	shared.ok(t, "accounts", "delete", a.id, "--force")
	shared.fails(t, notFound, "accounts", "show", "nobody")
}

func TestConfigs(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 2)
	flags := []string{"--name", "每十分钟", "--priority", "1", "--account", a.id, "--package-interval", "10m", "--realname-interval", "90"}
	preview := shared.ok(t, append([]string{"configs", "preview"}, flags...)...)
	assert.Contains(t, preview, "It matches 2 cards.")
	assert.Regexp(t, `package +2 +0`, preview)

	config := reply(t, shared.client, &pb.PollingConfig{}, append([]string{"configs", "create"}, flags...)...)
	id := fmt.Sprint(config.GetId())
	assert.Regexp(t, a.id+` .* 1m30s +10m .*每十分钟`, shared.ok(t, "configs", "list"))
	shared.shows(t, `package +10m +`+id+` `, "cards", "explain", a.cards[0])

	shared.ok(t, "configs", "update", id, "--realname-interval", "0")
	shown := shared.ok(t, "configs", "show", id)
	assert.Regexp(t, `package interval +10m\n`, shown)
	assert.NotContains(t, shown, "realname")

	assert.Contains(t, shared.fails(t, refused, "configs", "update", id, "--package-interval", "-5m"), "package_check_interval")
	shared.ok(t, "configs", "delete", id)
	shared.fails(t, notFound, "configs", "show", id)
}

func TestCards(t *testing.T) {
	t.Parallel()
	a, other := shared.newAccount(t, 3), shared.newAccount(t, 0)
	iccid := a.cards[0]
	a.admin(t, http.MethodPatch, "cards/"+iccid, `{"used_bytes": 3145728}`)
	shared.ok(t, "check", iccid, "--wait")
	shared.shows(t, `status +(now|\w+ ago) +active\nused +(now|\w+ ago) +3MiB\n(?s:.*)card_status +3m `, "cards", "show", iccid)

	shared.ok(t, "cards", "update", iccid, "--category", "水表", "--usage-limit", "1GB")
	assert.Regexp(t, iccid+` .*水表 .* 1GiB`, shared.ok(t, "cards", "list", "--account", a.id, "--category", "水表"))

	first := reply(t, shared.client, &pb.ListCardsResponse{}, "cards", "list", "--account", a.id, "--limit", "2")
	require.Len(t, first.GetCards(), 2)
	rest := reply(t, shared.client, &pb.ListCardsResponse{}, "cards", "list", "--account", a.id, "--page-token", first.GetNextPageToken())
	require.Len(t, rest.GetCards(), 1)
	assert.Equal(t, a.cards[2], rest.GetCards()[0].GetIccid())

	shared.ok(t, "cards", "disable", iccid)
	assert.Contains(t, shared.fails(t, refused, "check", iccid), "polling disabled")
	shared.ok(t, "cards", "enable", iccid)
	shared.ok(t, "cards", "move", iccid, other.id)
	moved := shared.card(t, iccid)
	assert.Equal(t, other.id, moved.GetAccount())
	assert.True(t, moved.GetPollingEnabled())

	shared.fails(t, refused, "cards", "add", iccid, "--account", a.id)
	shared.fails(t, refused, "cards", "show", "not-an-iccid")
	shared.ok(t, "cards", "delete", iccid)
	shared.fails(t, notFound, "cards", "show", iccid)
}

func TestImport(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 0)
	one, two := newICCID(), newICCID()
	file := writeFile(t, "SIM,category\n"+one+",水表\n8.98604E+19,rounded\n"+two+",POS\n")
	importFile := []string{"cards", "import", file, "--account", a.id, "--columns", "SIM=iccid"}

	rows, cause := shared.exits(t, refused, importFile...)
	assert.Regexp(t, `\n3 .*8.98604E\+19`, rows)
	assert.Contains(t, cause, "--skip-bad-rows")
	assert.Regexp(t, `SIM +iccid +`+one+`(?s:.*)would create 2 cards`, shared.ok(t, append(importFile, "--skip-bad-rows", "--dry-run")...))
	assert.Contains(t, shared.fails(t, refused, append(importFile, "--time-zone", "Mars/Olympus")...), "time_zone")
	shared.fails(t, notFound, "cards", "show", one)

	assert.Contains(t, shared.ok(t, append(importFile, "--skip-bad-rows")...), "Created 2 cards, updated 0, skipped 1 bad row.")
	shared.shows(t, `category +水表(?s:.*)\nstatus .* active\n`, "cards", "show", one)

	again := reply(t, shared.withStdin("iccid,account\n"+two+","+a.id+"\n"), &pb.ImportResult{}, "cards", "import", "-")
	assert.EqualValues(t, 1, again.GetUpdated())
	shared.withStdin(newICCID()).fails(t, refused, "cards", "import", "-")
	shared.fails(t, usage, "cards", "import", file+".missing")
}

func TestScenes(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 1)
	shared.ok(t, "scenes", "create", "audit", "--checks", "package,realname", "--cooldown", "1h")
	assert.Regexp(t, `audit +(realname,package|package,realname) +- +1h `, shared.ok(t, "scenes", "list"))
	assert.Regexp(t, `queued|merged`, shared.ok(t, "check", a.cards[0], "--scene", "audit"))
	assert.Contains(t, shared.ok(t, "check", a.cards[0], "--scene", "audit"), "cooling_down")

	shared.ok(t, "scenes", "update", "audit", "--disabled")
	assert.Regexp(t, `disabled +yes`, shared.ok(t, "scenes", "show", "audit"))
	shared.ok(t, "scenes", "delete", "audit")
	shared.fails(t, notFound, "scenes", "show", "audit")
	shared.fails(t, refused, "scenes", "delete", "order_paid")
}

func TestSettings(t *testing.T) {
	t.Parallel()
	const key = "polling.failure.account_alert_threshold"
	shared.ok(t, "settings", "set", key, "123")
	assert.Regexp(t, key+` +123 `, shared.ok(t, "settings", "list"))
	assert.Contains(t, shared.fails(t, refused, "settings", "set", key, "many"), "many")
	assert.Regexp(t, `value +123\ndefault value +100\n`, shared.ok(t, "settings", "show", key))
	assert.Equal(t, key+" is 100\n", shared.ok(t, "settings", "reset", key))
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	assert.Contains(t, shared.ok(t, "completion", "bash"), "__start_simpoll")
	for line, offer := range map[string]string{
		"accounts show demo-u":          "demo-unicom",
		"cards list --account demo-j":   "demo-jasper",
		"cards list --status su":        "suspended",
		"check --checks carddata,pa":    "carddata,package",
		"check --scene order":           "order_paid",
		"accounts create --connector s": "soracom",
		"settings set polling.sched":    "polling.scheduler.mode",
	} {
		assert.Equal(t, offer+"\n:4\n", shared.ok(t, strings.Fields("__complete "+line)...), line)
	}
}

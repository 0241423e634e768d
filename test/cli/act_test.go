package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 2)
	good, bad := a.cards[0], a.cards[1]
	a.admin(t, http.MethodPatch, "cards/"+good, `{"status": "suspended", "used_bytes": 2048}`)
	assert.Contains(t, shared.ok(t, "check", good, "--wait"), "status suspended, used 2KiB, realname yes")

	results, _ := shared.exits(t, notFound, "check", good, newICCID())
	assert.Regexp(t, good+` +(queued|merged)`, results)
	assert.Contains(t, results, "unknown_card")

	assert.Contains(t, shared.ok(t, "check", "--account", a.id, "--wait"), "is done: of 2 cards, 2 succeeded")
	a.admin(t, http.MethodPost, "faults", `{"iccid": "`+bad+`", "effect": "fail"}`)
	results, _ = shared.exits(t, failed, "check", bad, "--checks", "package", "--wait")
	assert.Regexp(t, `package failed: .*simulated failure`, results)
	assert.Contains(t, shared.fails(t, failed, "check", "--file", writeFile(t, strings.Join(a.cards, "\n")), "--wait"), "1 card failed")

	shared.ok(t, "accounts", "pause", a.id)
	shared.shows(t, a.id+` +paused`, "status")
	results, _ = shared.exits(t, unfinished, "check", good, "--wait")
	assert.Contains(t, results, "held: ")
}

func TestStopAndResume(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 3)
	iccid := a.cards[0]
	stop := []string{"stop", iccid, "--reason", "unpaid", "--request-id", "bill-1", "--wait"}
	command := reply(t, shared.client, &pb.Command{}, stop...)
	assert.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, command.GetState())
	assert.Contains(t, shared.ok(t, stop...), command.GetId(), "a repeated request id made another command")
	assert.Equal(t, pb.CardStatus_CARD_STATUS_SUSPENDED, shared.card(t, iccid).GetStatus())
	assert.Regexp(t, `stop +confirmed .* unpaid`, shared.ok(t, "commands", "list", "--iccid", iccid))
	shared.fails(t, refused, "commands", "cancel", command.GetId())

	results, _ := shared.exits(t, failed, "resume", iccid, "--decided-at", "-1h")
	assert.Contains(t, results, "superseded")

	assert.Contains(t, shared.ok(t, "stop", a.cards[1], a.cards[2], "--wait"), "of 2 cards, 2 succeeded")
	assert.Contains(t, shared.ok(t, "resume", "--account", a.id, "--yes", "--wait"), "of 3 cards, 3 succeeded")
	assert.Equal(t, pb.CardStatus_CARD_STATUS_ACTIVE, shared.card(t, iccid).GetStatus())

	a.admin(t, http.MethodPost, "faults", `{"iccid": "`+iccid+`", "kind": "stop", "effect": "unknown"}`)
	assert.Contains(t, shared.fails(t, failed, "stop", iccid, "--wait"), "no such card")
	shared.fails(t, notFound, "stop", newICCID())
}

func TestCancellingWhatAPausedAccountHolds(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 2)
	shared.ok(t, "accounts", "pause", a.id)
	shared.shows(t, a.id+` +paused`, "status")

	shared.fails(t, unfinished, "stop", a.cards[0], "--max-wait", "100ms")
	pending := reply(t, shared.client, &pb.ListCommandsResponse{}, "commands", "list", "--account", a.id, "--state", "pending").GetCommands()[0]
	shared.ok(t, "commands", "cancel", pending.GetId())
	shared.shows(t, `state +cancelled`, "commands", "show", pending.GetId())

	job := reply(t, shared.client, &pb.Job{}, "stop", a.cards[0], a.cards[1]).GetId()
	assert.Regexp(t, job+` +command +stop +running +2 `, shared.ok(t, "jobs", "list", "--state", "running"))
	shared.fails(t, unfinished, "jobs", "wait", job, "--max-wait", "100ms")
	shared.ok(t, "jobs", "cancel", job)
	assert.Contains(t, shared.fails(t, failed, "jobs", "wait", job), "cancelled")
	shared.shows(t, `skipped +2\n`, "jobs", "show", job)
	shared.fails(t, notFound, "jobs", "show", pending.GetId())
}

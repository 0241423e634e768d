package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func TestStatusGivesTheCauseOfAState(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 6, "--refuse-credentials")
	shared.shows(t, a.id+` +credentials_refused +6 (?s:.*)\n`+a.id+`: \w`, "status")
	assert.Regexp(t, `mode +carrier\ndispatchers +1 alive.*\nexecutors +1 alive(?s:.*)\nnormal +6 `, shared.ok(t, "status", "--account", a.id))
	assert.Contains(t, shared.fails(t, refused, "status", "--account", "nobody"), "no account nobody")

	watch := shared.background(t, "status", "--watch", "--json")
	watch.stdout.awaits(t, `^(\{.*"effective_qps".*\}\n){2}`)
	assert.NoError(t, watch.end(syscall.SIGINT))
}

func TestEvents(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 1)
	iccid := a.cards[0]
	shared.shows(t, `status_changed +`+iccid+` .* status active \(first read\)`, "events", "--account", a.id)
	cursor := reply(t, shared.client, &pb.ListEventsResponse{}, "events", "--account", a.id).GetNextAfter()

	shared.ok(t, "stop", iccid, "--wait")
	later := shared.ok(t, "events", "--iccid", iccid, "--after", cursor, "--types", "status_changed,command_finished")
	assert.Contains(t, later, "status active -> status suspended")
	assert.Contains(t, later, "stop confirmed")
	assert.NotContains(t, later, "first read")
	shared.fails(t, refused, "events", "--after", "yesterday", "--follow")
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	a := shared.newAccount(t, 1)
	iccid := a.cards[0]
	a.admin(t, http.MethodPost, "faults", `{"iccid": "`+iccid+`", "kind": "package", "effect": "fail"}`)
	for range 5 { // the default threshold
		shared.fails(t, failed, "check", iccid, "--checks", "package", "--wait")
	}
	shared.shows(t, `open +card +`+a.id+` +`+iccid+` +package .*simulated failure`, "alerts", "list", "--account", a.id)
	id := fmt.Sprint(reply(t, shared.client, &pb.ListAlertsResponse{}, "alerts", "list", "--iccid", iccid).GetAlerts()[0].GetId())

	assert.Equal(t, "Handled 1 alert.\n", shared.ok(t, "alerts", "handle", id, "--note", "told\x1b[2J\nthem"))
	assert.Regexp(t, `note +told\\x1b\[2J\\nthem\n`, shared.ok(t, "alerts", "show", id))
	assert.Contains(t, shared.ok(t, "alerts", "summary", "--account", a.id), "0 open, 1 handled.")
	shared.fails(t, notFound, "alerts", "handle", "999999999")
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	var heard output
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&heard, r.Body) }))
	defer endpoint.Close()
	a := shared.newAccount(t, 1)
	webhook := reply(t, shared.client, &pb.Webhook{}, "webhooks", "create", endpoint.URL, "--account", a.id, "--types", "command_finished")
	require.Contains(t, webhook.GetSecret(), "whsec_")
	id := fmt.Sprint(webhook.GetId())

	shared.ok(t, "stop", a.cards[0])
	heard.awaits(t, "EVENT_TYPE_COMMAND_FINISHED")
	shared.ok(t, "webhooks", "update", id, "--all-types", "--disabled")
	assert.Regexp(t, endpoint.URL+` +- +`+a.id+` +yes`, shared.ok(t, "webhooks", "list"))
	assert.NotContains(t, shared.ok(t, "webhooks", "show", id), "whsec_")

	shared.fails(t, refused, "webhooks", "create", "not a URL")
	shared.ok(t, "webhooks", "delete", id)
	shared.fails(t, notFound, "webhooks", "show", id)
}

package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/test/rig"
)

// A tenant is an account with one of everything. It fills in the $names of a request.
type tenant struct {
	*strings.Replacer
	// marks are what would give it away in a reply.
	marks []string
}

func newTenant(t *testing.T, r *rig.Rig, id string) tenant {
	account := r.Account(id, JSON{"paused": true}, Behaviour{})
	iccids := account.AddIn("shared", 2)
	done := r.REST("POST /v1/iot-cards/"+iccids[0]+":stop", JSON{})["id"].(string)
	command := r.REST("POST /v1/iot-cards/"+iccids[0]+":resume", JSON{})["id"].(string)
	job, err := r.BatchStopCards(t.Context(), &pb.BatchCommandRequest{Iccids: iccids[1:], Reason: id, RequestId: "by-" + id})
	require.NoError(t, err)
	r.Eventually("the job's command", func() bool { return r.Card(iccids[1]).GetOpenCommandId() != "" })
	config := r.Config(JSON{"name": id, "account": id, "card_status_check_interval": hour})
	var alert int64
	sql(t, r, fmt.Sprintf(`INSERT INTO tb_polling_failure_alert (kind, account, iccid, "check", state, consecutive_failures, last_error, note, opened_at)
		VALUES ('ALERT_KIND_CARD', '%s', '%s', 'CHECK_TYPE_CARDDATA', 'ALERT_STATE_OPEN', 5, 'down', '', now()) RETURNING id`, id, iccids[0]), &alert)
	file := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	return tenant{
		strings.NewReplacer("$account", id, "$card", iccids[0], "$command", command, "$job", job.GetId(), "$config", fmt.Sprint(config), "$alert", fmt.Sprint(alert),
			"$listfile", file(iccids[0]), "$rowfile", file("iccid,account\n"+rig.NewICCIDs(1)[0]+","+id+"\n")),
		append([]string{id, done, command, job.GetId()}, iccids...),
	}
}

// aimed are requests that work on the token's own account, and must fail on another. They are in an order that works.
var aimed = [][]string{
	{"GetCarrierAccount", `{"id": "$account"}`},
	{"GetPollingCarrierParams", `{"account": "$account"}`},
	{"UpdatePollingCarrierParams", `{"account": "$account", "max_in_flight": 7}`},
	{"GetPollingStats", `{"account": "$account"}`},
	{"GetPollingHistory", `{"account": "$account"}`},
	{"GetAlert", `{"id": $alert}`},
	{"ListAlerts", `{"account": "$account"}`},
	{"SummarizeAlerts", `{"account": "$account"}`},
	{"ExportAlerts", `{"filter": {"account": "$account"}}`},
	{"HandleAlert", `{"id": $alert}`},
	{"BatchHandleAlerts", `{"account": "$account"}`},
	{"GetCard", `{"iccid": "$card"}`},
	{"GetPollingState", `{"iccid": "$card"}`},
	{"ListCards", `{"account": "$account"}`},
	{"ExportCards", `{"filter": {"account": "$account"}}`},
	{"UpdateCard", `{"iccid": "$card", "msisdn": "1"}`},
	{"UpdateCard", `{"iccid": "$card", "account": "mine", "allow_move": true}`},
	{"BatchUpsertCards", `{"cards": [{"iccid": "$card", "msisdn": "2"}]}`},
	{"BatchUpsertCards", `{"cards": [{"iccid": "$card", "account": "mine"}], "allow_move": true}`},
	{"BatchUpsertCards", `{"cards": [{"iccid": "89860499999999999999", "account": "$account"}], "allow_move": true}`},
	{"ImportCards", `{"options": {"account": "$account"}}`, `{"data": "$listfile"}`},
	{"ImportCards", `{"options": {"account": "mine", "skip_bad_rows": true}}`, `{"data": "$listfile"}`},
	{"ImportCards", `{"options": {"account": "mine", "dry_run": true}}`, `{"data": "$listfile"}`},
	{"ImportCards", `{"options": {"account": "mine"}}`, `{"data": "$rowfile"}`},
	{"ListEvents", `{"account": "$account"}`},
	{"WatchEvents", `{"account": "$account"}`},
	{"GetCommand", `{"id": "$command"}`},
	{"ListCommands", `{"account": "$account"}`},
	{"CancelCommand", `{"id": "$command"}`},
	{"GetJob", `{"id": "$job"}`},
	{"CancelJob", `{"id": "$job"}`},
	{"StopCard", `{"iccid": "$card"}`},
	{"ResumeCard", `{"iccid": "$card"}`},
	{"BatchStopCards", `{"iccids": ["$card"]}`},
	{"BatchResumeCards", `{"filter": {"account": "$account"}}`},
	{"TriggerChecks", `{"iccids": ["$card"]}`},
	{"TriggerChecks", `{"filter": {"account": "$account"}}`},
	{"GetPollingConfig", `{"id": $config}`},
	{"PreviewPollingConfig", `{"id": $config}`},
	{"CreatePollingConfig", `{"account": "$account"}`},
	{"UpdatePollingConfig", `{"id": $config, "account": "mine"}`},
	{"DeletePollingConfig", `{"id": $config}`},
	{"UpdateCarrierAccount", `{"id": "$account", "paused": false}`},
	{"TestCarrierAccount", `{"account": {"id": "mine"}, "iccid": "$card"}`},
	{"TestCarrierAccount", `{"account": {"id": "$account"}, "iccid": "89860499999999999998"}`},
	{"AcquirePermit", `{"account": "$account"}`},
	{"ReleasePermit", `{"account": "$account", "id": "x"}`},
	{"DeleteCard", `{"iccid": "$card"}`},
	{"DeleteCarrierAccount", `{"id": "$account", "force": true}`},
}

// sweeping are requests that work, but must show and touch nothing of another account.
var sweeping = [][]string{
	{"GetCaller", `{}`},
	{"ListConnectors", `{}`},
	{"ListCarrierAccounts", `{}`},
	{"ListPollingCarrierParams", `{}`},
	{"GetPollingStats", `{}`},
	{"ListAlerts", `{}`},
	{"SummarizeAlerts", `{}`},
	{"ExportAlerts", `{}`},
	{"BatchHandleAlerts", `{"ids": [$alert]}`},
	{"ListCards", `{}`},
	{"ListCards", `{"iccids": ["$card"]}`},
	{"ExportCards", `{}`},
	{"ListEvents", `{}`},
	{"ListEvents", `{"iccid": "$card", "newest_first": true}`},
	{"WatchEvents", `{}`},
	{"ListCommands", `{}`},
	{"ListCommands", `{"job_id": "$job"}`},
	{"ListJobs", `{}`},
	{"BatchStopCards", `{"filter": {"account": "mine", "category": "none"}, "request_id": "by-$account"}`},
	{"ListPollingConfigs", `{}`},
	{"PreviewPollingConfig", `{"card_status_check_interval": 5}`},
	{"GetCheckScene", `{"scene": "manual"}`},
	{"ListCheckScenes", `{}`},
	{"GetSystemConfig", `{"key": "polling.scheduler.mode"}`},
	{"ListSystemConfigs", `{}`},
}

// installationWide are requests that would change every account.
var installationWide = [][]string{
	{"CreatePollingConfig", `{"card_status_check_interval": 1}`},
	{"UpdatePollingConfig", `{"id": 1, "disabled": true}`},
	{"UpdatePollingConfig", `{"id": 1, "account": "mine"}`},
	{"UpdatePollingConfig", `{"id": $config, "account": ""}`},
	{"DeletePollingConfig", `{"id": 1}`},
	{"TriggerChecks", `{"filter": {}}`},
	{"BatchStopCards", `{"filter": {"category": "shared"}}`},
	{"ImportCards", `{"options": {}}`, `{"data": "$listfile"}`},
}

func TestALimitedTokenReachesNoOtherAccount(t *testing.T) {
	r := start(t, rig.Options{KeepDefaultConfig: true})
	mine, theirs := newTenant(t, r, "mine"), newTenant(t, r, "theirs")
	limited := r.As(JSON{"name": "tenant", "role": "ROLE_ADMIN", "accounts": []string{"mine"}})
	untried := rig.RPCs()
	try := func(c *rig.Client, at tenant, call ...string) (string, error) {
		delete(untried, call[0])
		requests := slices.Clone(call[1:])
		for i := range requests {
			requests[i] = at.Replace(requests[i])
		}
		return c.Call(call[0], requests...)
	}
	theirState := func() (all []string) {
		for _, name := range []string{"ListCards", "ListCommands", "ListAlerts", "ListEvents", "GetPollingCarrierParams"} {
			reply, err := try(r.Client, theirs, name, `{"account": "$account"}`)
			require.NoError(t, err)
			state, _, _ := strings.Cut(reply, "next_after")
			all = append(all, state)
		}
		return all
	}
	before := theirState()

	for _, call := range sweeping {
		reply, err := try(limited, theirs, call...)
		require.NoError(t, err, call)
		for _, mark := range theirs.marks {
			assert.NotContains(t, reply, mark, call)
		}
	}
	reply, err := try(limited, theirs, "RequestCheck", `{"scene": "manual", "iccids": ["$card"]}`)
	require.NoError(t, err)
	assert.Contains(t, reply, "UNKNOWN_CARD")
	assert.Nil(t, r.State(theirs.Replace("$card")).GetChecks()[0].GetRequestedAt())
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_QUEUED, limited.Request("manual", mine.Replace("$card"))[0].GetOutcome())
	for _, call := range installationWide {
		_, err := try(limited, mine, call...)
		assert.Equal(t, codes.PermissionDenied, status.Code(err), call)
	}
	for _, call := range aimed {
		_, err := try(limited, theirs, call...)
		require.Contains(t, []codes.Code{codes.NotFound, codes.PermissionDenied, codes.InvalidArgument}, status.Code(err), "%v: %v", call, err)
		if !strings.Contains(fmt.Sprint(call), "$rowfile") {
			assert.NotContains(t, err.Error(), "theirs", call)
		}
		_, err = try(limited, mine, call...)
		require.NoError(t, err, call)
	}
	assert.Equal(t, before, theirState())

	// So a new RPC fails this test until it is either refused or listed above.
	for _, name := range slices.Sorted(maps.Keys(untried)) {
		_, err := limited.Call(name, "{}")
		assert.Equal(t, codes.PermissionDenied, status.Code(err), name)
	}
}

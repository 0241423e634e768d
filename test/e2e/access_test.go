package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/test/rig"
)

func TestNoRoleExceedsItsTable(t *testing.T) {
	r := start(t)
	callers := map[string]*rig.Client{"ADMIN": r.Client}
	for _, role := range []string{"VIEWER", "BACKEND", "OPERATOR"} {
		callers[role] = r.As(JSON{"name": role, "role": "ROLE_" + role})
	}
	allowed := map[string][]any{}
	for role, caller := range callers {
		allowed[role] = caller.REST("GET /v1/caller", nil)["methods"].([]any)
	}
	for _, method := range allowed["VIEWER"] {
		assert.Regexp(t, `^(Get|List|Export|Summarize|Preview|Diagnose)`, method, "a viewer only reads")
	}
	for _, method := range allowed["BACKEND"] {
		assert.NotRegexp(t, `^(Create|Update|Delete|Test|Set|Reset).*(Account|Params|Config|Scene)|Handle`, method)
	}
	for _, method := range allowed["OPERATOR"] {
		assert.NotRegexp(t, `Token|Audit|Webhook|etSystemConfig$`, strings.TrimPrefix(method.(string), "GetSystem"))
	}

	service, nobody, stranger := rig.NewClient(t, r.Controls[0], rig.ServiceToken), rig.NewClient(t, r.Controls[0], ""), rig.NewClient(t, r.Controls[0], "simpoll_WRONG")
	code := func(c *rig.Client, name string) codes.Code {
		_, err := c.Call(name, "{}")
		return status.Code(err)
	}
	for name := range rig.RPCs() {
		assert.Equal(t, codes.Unauthenticated, code(nobody, name), name)
		assert.Equal(t, codes.Unauthenticated, code(stranger, name), name)
		assert.Equal(t, name != "WatchConfig", code(service, name) == codes.PermissionDenied, name)
		assert.Equal(t, name != "WatchConfig", slices.Contains(allowed["ADMIN"], any(name)), name)
		for role, caller := range callers {
			assert.Equal(t, slices.Contains(allowed[role], any(name)), code(caller, name) != codes.PermissionDenied, "%s by %s", name, role)
		}
	}
	for caller, want := range map[*rig.Client]codes.Code{nobody: codes.Unauthenticated, service: codes.PermissionDenied, callers["VIEWER"]: codes.OK} {
		stream, err := reflection.NewServerReflectionClient(caller.Conn).ServerReflectionInfo(t.Context())
		require.NoError(t, err)
		_ = stream.Send(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}})
		_, err = stream.Recv()
		assert.Equal(t, want, status.Code(err))
	}
}

func watchEvents(t *testing.T, c *rig.Client) (grpc.ServerStreamingClient[pb.ListEventsResponse], error) {
	stream, err := c.WatchEvents(t.Context(), &pb.ListEventsRequest{After: "now"})
	require.NoError(t, err)
	_, err = stream.Recv()
	return stream, err
}

func TestATokenEndsWithItsStreamsOnEveryReplica(t *testing.T) {
	r := start(t, rig.Options{Controls: 2})
	token := r.REST("POST /v1/tokens", JSON{"name": "billing", "role": "ROLE_BACKEND"})
	path, other := fmt.Sprint(" /v1/tokens/", token["id"]), rig.NewClient(t, r.Controls[1], token["secret"].(string))
	assert.Equal(t, "billing", other.REST("GET /v1/caller", nil)["name"], "it works at once")
	assert.Empty(t, r.REST("GET"+path, nil)["secret"])
	r.Refuses(409, "POST /v1/tokens", JSON{"name": "billing", "role": "ROLE_VIEWER"})
	r.Refuses(409, "POST /v1/tokens", JSON{"name": "admin", "role": "ROLE_VIEWER"})
	r.Refuses(400, "POST /v1/tokens", JSON{"name": "x", "role": "ROLE_VIEWER", "accounts": []string{""}}, "accounts[0]")
	r.Refuses(400, "POST /v1/tokens", JSON{"name": "x", "role": "ROLE_VIEWER", "expires_at": "2020-01-01T00:00:00Z"}, "expires_at")

	upload, err := pb.NewTransferServiceClient(other.Conn).ImportCards(t.Context())
	require.NoError(t, err)
	require.NoError(t, upload.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Options{Options: &pb.ImportOptions{}}}))
	events, err := watchEvents(t, other)
	require.NoError(t, err)
	assert.NotEmpty(t, r.REST("DELETE"+path, nil)["revoked_at"])
	r.Refuses(404, "DELETE /v1/tokens/99", nil)
	_, err = events.Recv()
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
	_, err = upload.Recv()
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
	other.Refuses(401, "GET /v1/caller", nil)

	expiry := time.Now().Add(4 * time.Second)
	brief := r.As(JSON{"name": "billing", "role": "ROLE_BACKEND", "expires_at": expiry})
	for events, err = watchEvents(t, brief); err == nil; {
		_, err = events.Recv()
	}
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
	assert.False(t, time.Now().Before(expiry))
	brief.Refuses(401, "GET /v1/caller", nil)
	assert.Len(t, list(r.REST("GET /v1/tokens", nil), "tokens"), 2)
}

func TestATokenHasOnlySoManyStreams(t *testing.T) {
	r := start(t)
	greedy := r.As(JSON{"name": "greedy", "role": "ROLE_BACKEND"})
	for range 100 {
		_, err := watchEvents(t, greedy)
		require.NoError(t, err)
	}
	_, err := watchEvents(t, greedy)
	assert.Equal(t, codes.ResourceExhausted, status.Code(err))
	_, err = watchEvents(t, r.Client)
	assert.NoError(t, err)
}

func TestTheAuditLogSaysWhoChangedWhat(t *testing.T) {
	r := start(t)
	iccids := r.Account("a", nil, Behaviour{}).Add(30)
	billing := r.As(JSON{"name": "billing", "role": "ROLE_BACKEND"})
	entries := func(query string) []JSON { return list(r.REST("GET /v1/audit-log?"+query, nil), "entries") }

	billing.REST("POST /v1/iot-cards/"+iccids[29]+":stop", JSON{"reason": "unpaid"})
	billing.REST("POST /v1/iot-cards:import?account=a", []byte(rig.NewICCIDs(1)[0]))
	job, err := billing.BatchResumeCards(t.Context(), &pb.BatchCommandRequest{Iccids: iccids, Reason: "amnesty"})
	require.NoError(t, err)
	billing.Request("manual", iccids[0])
	billing.REST("POST /v1/iot-cards:import?account=a&dry_run=true", []byte(rig.NewICCIDs(1)[0]))
	billing.Refuses(404, "POST /v1/iot-cards/"+rig.NewICCIDs(1)[0]+":stop", JSON{})
	billing.Refuses(403, "GET /v1/audit-log", nil, "admin")

	made := entries("actor=billing")
	require.Equal(t, []any{"BatchResumeCards", "ImportCards", "StopCard"}, pluck(made, "method"))
	assert.Equal(t, []any{job.GetId(), "a", iccids[29]}, pluck(made, "target"))
	assert.NotContains(t, made[0]["request"], iccids[29], "long lists are cut")
	r.Eventually("the card's entries to include its job's", func() bool {
		return slices.Equal([]any{"amnesty", "unpaid"}, pluck(entries("target="+iccids[29]), "reason"))
	})

	sql(t, r, "ALTER TABLE tb_audit_entry ADD CONSTRAINT broken CHECK (false) NOT VALID")
	r.Refuses(500, "DELETE /v1/iot-cards/"+iccids[0], nil)
	r.Card(iccids[0])
	sql(t, r, "ALTER TABLE tb_audit_entry DROP CONSTRAINT broken")

	r.Set("polling.events.retention_seconds", "1")
	r.Eventually("retention to apply", func() bool { return len(entries("")) == 0 })
}

func TestTokensAndTheAuditLogFromTheCommandLine(t *testing.T) {
	r := start(t)
	r.Account("a", nil, Behaviour{})
	run := func(token, line string) (string, int) {
		cmd := exec.Command(rig.Bin("simpoll"), strings.Fields(line)...)
		cmd.Env = []string{"SIMPOLL_CONTROL=" + r.Controls[0].Addr, "SIMPOLL_TOKEN=" + token}
		out, _ := cmd.Output()
		return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
	}
	secret, code := run(rig.AdminToken, "tokens create billing --role backend --accounts a --expires-at 1h")
	require.Zero(t, code)
	out, _ := run(secret, "tokens whoami")
	assert.Contains(t, out, "StopCard")
	_, code = run(secret, "audit")
	assert.Equal(t, 5, code)
	out, _ = run(rig.AdminToken, "tokens list")
	assert.Regexp(t, `billing +backend +a`, out)
	_, code = run(rig.AdminToken, "tokens revoke 1")
	require.Zero(t, code)
	_, code = run(secret, "tokens whoami")
	assert.Equal(t, 5, code)
	out, _ = run(rig.AdminToken, "audit --target 1 --actor admin")
	assert.Regexp(t, `(?s)RevokeToken.*CreateToken`, out)
}

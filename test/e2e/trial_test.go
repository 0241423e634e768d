package e2e

import (
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

func tryAccount(c *rig.Client, id, iccid string, changes JSON) JSON {
	c.T.Helper()
	return c.REST("POST /v1/carrier-accounts/"+id+":test", JSON{"iccid": iccid, "account": changes})
}

func TestEveryConnectorCanBeTriedBeforeItsAccountExists(t *testing.T) {
	r := start(t, rig.Options{Controls: 2})
	other := rig.NewClient(t, r.Controls[1], rig.AdminToken)
	for _, format := range simulator.Formats() {
		carrier := r.Account(format, JSON{"connector": format}, Behaviour{})
		r.REST("DELETE /v1/carrier-accounts/"+format, nil)
		reply := tryAccount(other, "new-"+format, rig.NewICCIDs(1)[0], JSON{
			"connector": format, "base_url": carrier.URL, "credentials": carrier.Credentials(), "qps": 50,
		})
		assert.Equal(t, true, reply["ok"], "%s: %v", format, reply)
		assert.Subset(t, list(reply, "reads")[0]["values"], JSON{"status": "CARD_STATUS_ACTIVE"}, format)
	}
	assert.Zero(t, rowsIn(t, r, "tb_carrier_account WHERE id LIKE 'new-%'")+rowsIn(t, r, "tb_iot_card"))
	keys := r.Redis.Keys(t.Context(), "*new-*").Val()
	require.NotEmpty(t, keys)
	for _, key := range keys {
		assert.NotEqual(t, time.Duration(-1), r.Redis.PTTL(t.Context(), key).Val(), "%s never expires", key)
	}
}

func TestATrialWorksInAnyStateAndChangesNone(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{})
	iccid := account.Add(1)[0]
	for range 5 {
		reply := tryAccount(r.Client, "a", iccid, JSON{"credentials": JSON{"api_key": "wrong"}})
		assert.Equal(t, false, reply["ok"])
		assert.Subset(t, list(reply, "reads")[0], JSON{"fault": "FAULT_CREDENTIALS_REFUSED"})
	}
	account.AddFault(Fault{ICCID: iccid, Effect: simulator.Unknown, Times: 1})
	reads := list(tryAccount(r.Client, "a", iccid, JSON{}), "reads")
	assert.Equal(t, []any{"FAULT_REJECTED", "FAULT_UNSPECIFIED", "FAULT_UNSPECIFIED", "FAULT_UNSPECIFIED"}, pluck(reads, "fault"))
	assert.Contains(t, reads[0]["error"], "not_found")
	assert.Equal(t, healthy, account.Stats().GetState())
	assert.Zero(t, account.Stats().GetCalls().GetRefused())
	assert.Empty(t, r.Events())

	account.Adjust(func(b *Behaviour) { b.Down = true })
	account.Add(100)
	r.Config(JSON{"name": "status", "card_status_check_interval": hour})
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_BREAKER_OPEN)
	assert.Contains(t, list(tryAccount(r.Client, "a", iccid, JSON{}), "reads")[0]["error"], "503")

	account.Patch(JSON{"paused": true})
	account.Adjust(func(b *Behaviour) { b.Down = false })
	assert.Equal(t, true, tryAccount(r.Client, "a", iccid, JSON{})["ok"])
	r.Set("polling.scheduler.mode", "legacy")
	account.AwaitState(pb.AccountState_ACCOUNT_STATE_LEGACY)
	assert.Equal(t, true, tryAccount(r.Client, "a", iccid, JSON{})["ok"])

	r.Refuses(http.StatusBadRequest, "POST /v1/carrier-accounts/a:test", JSON{"iccid": iccid, "account": JSON{"base_url": account.URL + "/other"}}, "credentials")
	r.Refuses(http.StatusBadRequest, "POST /v1/carrier-accounts/a:test", JSON{}, "iccid")
	r.Refuses(http.StatusNotFound, "POST /v1/carrier-accounts/nowhere:test", JSON{"iccid": iccid})
}

func TestTrialsAtOnceShareTheLimit(t *testing.T) {
	r := start(t, rig.Options{Executors: 2})
	const qps = 5
	saved, unsaved := r.Account("saved", JSON{"qps": qps, "guard_ms": 200}, Behaviour{}), r.Account("carrier", nil, Behaviour{})
	var trials sync.WaitGroup
	for _, given := range []*pb.CarrierAccount{
		{Id: "saved", Qps: new(1000.0)},
		{Id: "unsaved", Connector: new("http"), BaseUrl: &unsaved.URL, Credentials: unsaved.Credentials(), Qps: new(float64(qps)), GuardMs: new(int32(200))},
	} {
		for _, iccid := range rig.NewICCIDs(4) {
			trials.Go(func() {
				reply, err := r.TestCarrierAccount(t.Context(), &pb.TestCarrierAccountRequest{Account: given, Iccid: iccid})
				assert.True(t, reply.GetOk(), "%v %v", reply, err)
			})
		}
	}
	trials.Wait()
	for _, account := range []*rig.Account{saved, unsaved} {
		assert.EqualValues(t, 16, account.TotalCalls(), account.ID)
		assert.LessOrEqual(t, account.Record().Rate().Most, qps, account.ID)
	}
}

func TestATrialSaysWhenItsExecutorIsMissing(t *testing.T) {
	r := start(t)
	account := r.Account("a", nil, Behaviour{Hang: true})
	request := &pb.TestCarrierAccountRequest{Account: &pb.CarrierAccount{Id: "a"}, Iccid: rig.NewICCIDs(1)[0], WaitSeconds: 0.5}
	reply, err := r.TestCarrierAccount(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, pb.TestCarrierAccountResponse_FAULT_NOT_COMPLETED, reply.GetReads()[0].GetFault())

	request.WaitSeconds = 0
	calls, failure := account.TotalCalls(), make(chan error)
	r.Executors[0].Signal(syscall.SIGSTOP)
	go func() {
		_, err := r.TestCarrierAccount(t.Context(), request)
		failure <- err
	}()
	var waiting string
	r.Eventually("the test to wait in Redis", func() bool {
		waiting = r.Redis.LIndex(t.Context(), "sp:trials", 0).Val()
		return waiting != ""
	})
	r.Executors[0].Signal(syscall.SIGCONT)
	assert.NotContains(t, waiting, account.Credentials()["api_key"])
	r.Eventually("its call", func() bool { return account.TotalCalls() > calls })
	r.Executors[0].Kill()
	assert.ErrorContains(t, <-failure, "has gone")
	_, err = r.TestCarrierAccount(t.Context(), request)
	assert.ErrorContains(t, err, "no executor is alive")
}

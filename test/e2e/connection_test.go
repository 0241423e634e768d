package e2e

import (
	"compress/gzip"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/libs/simulator"
)

func TestACallOutwaitsTheCarriersIdleTimeout(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour, "carddata_check_interval": hour})
	account := r.AccountBehind("a", JSON{"qps": 0.3}, func(server *http.Server) { server.IdleTimeout = time.Second })
	iccid := account.Add(1)[0]
	r.Eventually("the second step", func() bool { return r.State(iccid).GetChecks()[1].GetLastCheckedAt() != nil })
	assert.Empty(t, r.State(iccid).GetChecks()[1].GetLastError())
	assert.Equal(t, []simulator.Kind{simulator.Status, simulator.Usage}, kinds(account.Record().Calls))
}

func TestACommandThatMustNotBeRepeatedOutwaitsItToo(t *testing.T) {
	r := start(t)
	account := r.AccountBehind("a", JSON{"connector": "telecom", "qps": 0.4}, func(server *http.Server) { server.IdleTimeout = time.Second })
	// Its MSISDN is looked up first, so the stop waits a whole spacing.
	assert.Equal(t, confirmed, r.AwaitCommand(order(r, "stop", account.Add(1)[0])).GetState())
	assert.Len(t, account.Record().Of(simulator.Stop).Calls, 1)
}

func TestACarrierThatTurnsConnectionsAwayIsNotDialledAgainAndAgain(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour, "carddata_check_interval": hour})
	var dials atomic.Int64
	account := r.AccountBehind("a", JSON{"qps": 0.3}, func(server *http.Server) {
		server.ConnState = func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew {
				dials.Add(1)
				_ = conn.Close()
			}
		}
	})
	iccid := account.Add(1)[0]
	r.Eventually("both steps to fail", func() bool { return r.State(iccid).GetChecks()[1].GetLastError() != "" })
	assert.Less(t, dials.Load(), int64(20))
}

func TestACompressedReplyIsRead(t *testing.T) {
	r := start(t)
	r.Config(JSON{"card_status_check_interval": hour})
	iccid := r.AccountBehind("a", nil, func(server *http.Server) {
		carrier := server.Handler
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			plain := httptest.NewRecorder()
			carrier.ServeHTTP(plain, request)
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = plain.Body.WriteTo(packed)
			_ = packed.Close()
		})
	}).Add(1)[0]
	r.Eventually("the check", func() bool { return r.State(iccid).GetChecks()[0].GetLastCheckedAt() != nil })
	assert.Empty(t, r.State(iccid).GetChecks()[0].GetLastError())
}

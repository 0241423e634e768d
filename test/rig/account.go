package rig

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
)

// Account is a carrier account, and the simulated carrier behind it.
type Account struct {
	*simulator.Simulator
	ID, URL string
	client  *Client
}

// Account creates one of the http connector with qps 100, unless fields say otherwise. Its carrier records its calls.
func (c *Client) Account(id string, fields JSON, behaviour simulator.Behaviour) *Account {
	c.T.Helper()
	return c.account(id, fields, behaviour, func(*http.Server) {})
}

// AccountBehind is Account, on a server that adjust has changed.
func (c *Client) AccountBehind(id string, fields JSON, adjust func(*http.Server)) *Account {
	c.T.Helper()
	return c.account(id, fields, simulator.Behaviour{}, adjust)
}

func (c *Client) account(id string, fields JSON, behaviour simulator.Behaviour, adjust func(*http.Server)) *Account {
	c.T.Helper()
	body := JSON{"id": id, "connector": "http", "qps": 100}
	maps.Copy(body, fields)
	sim, err := simulator.New(simulator.Options{Format: body["connector"].(string), Behaviour: behaviour, Record: 1 << 18})
	require.NoError(c.T, err)
	server := httptest.NewUnstartedServer(sim)
	adjust(server.Config)
	server.Start()
	c.T.Cleanup(func() {
		sim.Close()
		server.CloseClientConnections()
		server.Close()
	})
	if body["base_url"] = server.URL; body["credentials"] == nil {
		body["credentials"] = sim.Credentials()
	}
	c.REST("POST /v1/carrier-accounts", body)
	return &Account{Simulator: sim, ID: id, URL: server.URL, client: c}
}

var cardsMade atomic.Int64

// NewICCIDs makes some that no other call has given.
func NewICCIDs(n int) []string {
	iccids, last := make([]string, n), cardsMade.Add(int64(n))
	for i := range iccids {
		iccids[i] = fmt.Sprintf("898604%014d", last-int64(n-1-i))
	}
	return iccids
}

// Add adds n new cards.
func (a *Account) Add(n int) []string { return a.AddIn("", n) }

// AddIn adds n new cards of a category.
func (a *Account) AddIn(category string, n int) []string {
	t, iccids := a.client.T, NewICCIDs(n)
	t.Helper()
	for some := range slices.Chunk(iccids, 10_000) {
		request := &pb.BatchUpsertCardsRequest{}
		for _, iccid := range some {
			request.Cards = append(request.Cards, &pb.CardInput{Iccid: iccid, Account: a.ID, Category: &category})
		}
		_, err := a.client.BatchUpsertCards(t.Context(), request)
		require.NoError(t, err)
	}
	return iccids
}

// Patch changes the account's fields.
func (a *Account) Patch(fields JSON) {
	a.client.T.Helper()
	a.client.REST("PATCH /v1/carrier-accounts/"+a.ID, fields)
}

// Stats are the account's.
func (a *Account) Stats() *pb.AccountStats {
	t := a.client.T
	t.Helper()
	stats, err := a.client.GetPollingStats(t.Context(), &pb.GetPollingStatsRequest{Account: a.ID})
	require.NoError(t, err)
	return stats.GetAccounts()[0]
}

// AwaitState waits until the account is in a state.
func (a *Account) AwaitState(state pb.AccountState) {
	a.client.T.Helper()
	a.client.Eventually(a.ID+" to be "+state.String(), func() bool { return a.Stats().GetState() == state })
}

// AwaitLoaded waits until Redis has all of the account's cards.
func (a *Account) AwaitLoaded() {
	a.client.T.Helper()
	a.client.Eventually(a.ID+" to be loaded", func() bool {
		stats := a.Stats()
		return stats.GetLoadedCards() == stats.GetCards() && !stats.GetReplanning()
	})
}

// AwaitCalls waits until the carrier has seen n more calls.
func (a *Account) AwaitCalls(n int) {
	a.client.T.Helper()
	goal := a.TotalCalls() + int64(n)
	a.client.Eventually(fmt.Sprintf("%d calls on %s", n, a.ID), func() bool { return a.TotalCalls() >= goal })
}

// AwaitPolled waits until the carrier has answered for each card, in a call that arrived after a moment.
func (a *Account) AwaitPolled(since time.Time, iccids ...string) {
	a.client.T.Helper()
	a.client.Eventually("every card of "+a.ID+" to be polled", func() bool {
		calls := a.Record().Since(since).ByCard()
		return !slices.ContainsFunc(iccids, func(iccid string) bool {
			return !slices.ContainsFunc(calls[iccid], func(call simulator.Call) bool { return call.Served(iccid) })
		})
	})
}

// Watch gives the calls that arrive in a span of time from now. It is for measuring, and for showing that nothing happens.
func (a *Account) Watch(span time.Duration) simulator.Record {
	from := time.Now()
	time.Sleep(span)
	return a.Record().Since(from)
}

// Rate measures the sliding seconds of a span from now. A run in which the
// simulator stalled too often to judge is repeated, not passed.
func (a *Account) Rate(span time.Duration) (rate simulator.Rate) {
	t := a.client.T
	t.Helper()
	for range 10 {
		if rate = a.Watch(span).Rate(); rate.Mean > 0 && rate.Judged >= rate.Skipped {
			return rate
		}
	}
	require.FailNow(t, "the machine is too busy to measure a rate, or there are no calls", "%+v", rate)
	return rate
}

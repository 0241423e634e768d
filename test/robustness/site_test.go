package robustness

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/localdb"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

// The accounts. Cards move between east and west, and busy always has a backlog.
// Those three share a carrier. Slow and dead have their own, and must hold up no other.
const (
	east, west, busy = "east", "west", "busy"
	slow, dead       = "slow", "dead"
)

const (
	lease = 2 * time.Second
	qps   = 25
	// The guard is wide because the proxies, and other tests, share the machine.
	guard = 120 * time.Millisecond
	// statusInterval is that of routine cards. Idle cards have none, so only a request gets them a call.
	statusInterval = 2 * time.Second
	routine, idle  = "routine", "idle"
	// A timed-out command lands at most this late.
	settleSeconds = 5
)

// A site is an installation with two of each service, whose connections can be tampered with.
type site struct {
	*rig.Rig
	t        *testing.T
	clients  []*rig.Client
	redis    *rig.RedisNode
	postgres *localdb.Server
	// redisLinks are control's, the dispatchers' and the executors'. nsqLinks are the last two's.
	redisLinks, nsqLinks []*rig.Link
	postgresLink         *rig.Link

	carrier       *simulator.Simulator
	slow          *rig.Account
	routineConfig int32
	// pool holds the cards that traffic changes, and backlog those of busy.
	pool, backlog []string

	mu      sync.Mutex
	history history
}

func startSite(t *testing.T) *site {
	s := &site{t: t, redis: rig.StartRedisNode(t), postgres: testenv.PostgresServer(t), pool: rig.NewICCIDs(30)}
	s.Rig = rig.Start(t, rig.Options{
		Controls: 2, Dispatchers: 2, Executors: 2, RedisURL: s.redis.URL(), PostgresURL: s.postgres.URL(),
		Env: map[string]string{"SIMPOLL_LEASE": lease.String()},
	})
	for _, kind := range [][]*rig.Process{s.Dispatchers, s.Executors} {
		s.nsqLinks = append(s.nsqLinks, rig.Reroute(t, s.NSQDs[0].Addr, kind...))
	}
	for _, kind := range [][]*rig.Process{s.Controls, s.Dispatchers, s.Executors} {
		s.redisLinks = append(s.redisLinks, rig.Reroute(t, s.redis.Addr(), kind...))
	}
	s.postgresLink = rig.Reroute(t, s.postgres.Addr(), s.Controls...)
	s.AwaitReady()
	for _, control := range s.Controls {
		s.clients = append(s.clients, rig.NewClient(t, control, rig.AdminToken))
	}
	s.Client = s.clients[0]
	s.history = history{Categories: map[string]string{}, Arrivals: map[string][]time.Time{}}
	s.addAccounts()
	s.addCards()
	return s
}

func (s *site) addAccounts() {
	s.Set("polling.task.step_timeout_seconds", "3")
	s.Set("polling.gateway.wait_timeout_seconds", "1")
	s.Set("polling.failure.backoff_seconds", "1")
	s.Set("polling.checkpoint.interval_seconds", "15")
	s.routineConfig = s.Config(rig.JSON{
		"category": routine, "card_status_check_interval": statusInterval.Seconds(), "carddata_check_interval": 2, "realname_check_interval": 8,
	})
	s.Config(rig.JSON{"category": "backlog", "card_status_check_interval": 5})

	var err error
	// A delay of under half the guard is one that the limiter must absorb, so it is no stall.
	s.carrier, err = simulator.New(simulator.Options{Record: 1 << 20, StallAfter: guard / 2, Behaviour: simulator.Behaviour{Latency: 100 * time.Millisecond}})
	require.NoError(s.t, err)
	for id, batchSize := range map[string]int{east: 1, west: 5, busy: 1} {
		door := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			now := time.Now()
			s.record(func(h *history) { h.Arrivals[id] = append(h.Arrivals[id], now) })
			s.carrier.ServeHTTP(w, r)
		}))
		s.t.Cleanup(func() {
			s.carrier.Close()
			door.CloseClientConnections()
			door.Close()
		})
		s.REST("POST /v1/carrier-accounts", rig.JSON{
			"id": id, "connector": "http", "base_url": door.URL, "credentials": s.carrier.Credentials(),
			"qps": qps, "batch_size": batchSize, "guard_ms": guard.Milliseconds(), "command_settle_seconds": settleSeconds,
		})
	}
	s.slow = s.Account(slow, rig.JSON{"qps": 5}, simulator.Behaviour{Latency: 2500 * time.Millisecond})
	s.slow.AddIn("backlog", 200)
	s.Account(dead, rig.JSON{"qps": 5}, simulator.Behaviour{Hang: true}).AddIn("backlog", 200)
}

func (s *site) addCards() {
	request, homes := &pb.BatchUpsertCardsRequest{}, map[string]string{}
	for i, iccid := range s.pool {
		homes[iccid], s.history.Categories[iccid] = []string{east, west}[i%2], []string{routine, routine, idle}[i%3]
		request.Cards = append(request.Cards, &pb.CardInput{Iccid: iccid, Account: homes[iccid], Category: new(s.history.Categories[iccid])})
	}
	s.backlog = rig.NewICCIDs(1000)
	for _, iccid := range s.backlog {
		request.Cards = append(request.Cards, &pb.CardInput{Iccid: iccid, Account: busy, Category: new("backlog")})
	}
	s.record(func(h *history) { h.Began, h.FirstHomes = time.Now(), homes })
	s.useData()
	_, err := s.BatchUpsertCards(s.t.Context(), request)
	require.NoError(s.t, err)
}

func (s *site) record(change func(*history)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.history)
}

// useData raises every card's usage to a new figure, so that a stored value tells when it was read.
func (s *site) useData() {
	s.record(func(h *history) {
		step := span{From: time.Now()}
		for _, iccid := range s.pool {
			s.carrier.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = firstUsage + int64(len(h.UsageSteps)) })
		}
		step.To = time.Now()
		h.UsageSteps = append(h.UsageSteps, step)
	})
}

// takeCensus asks the API for the pool's cards and all commands, and the carrier for its side.
func (s *site) takeCensus() (census, error) {
	c := census{At: time.Now(), Cards: map[string]*pb.Card{}, Statuses: map[string]pb.CardStatus{}}
	cards, err := s.ListCards(s.t.Context(), &pb.ListCardsRequest{Iccids: s.pool})
	for _, stored := range cards.GetCards() {
		c.Cards[stored.GetIccid()] = stored
	}
	for request := (&pb.ListCommandsRequest{PageSize: 1000}); err == nil; {
		var page *pb.ListCommandsResponse
		page, err = s.ListCommands(s.t.Context(), request)
		c.Commands = append(c.Commands, page.GetCommands()...)
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			break
		}
	}
	for _, iccid := range s.pool {
		theirs, _ := s.carrier.Card(iccid) // It knows every card.
		c.Statuses[iccid] = pb.CardStatus(theirs.Status)
	}
	return c, err
}

// snapshot is the history so far. Its events are left to the caller.
func (s *site) snapshot() *history {
	calls, slowCalls := s.carrier.Record(), s.slow.Record()
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.history
	h.Carrier, h.Slow, h.Rounds, h.Arrivals = calls, slowCalls, slices.Clone(h.Rounds), map[string][]time.Time{}
	for id, arrivals := range s.history.Arrivals {
		h.Arrivals[id] = slices.SortedFunc(slices.Values(arrivals), time.Time.Compare)
	}
	return &h
}

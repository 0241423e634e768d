// Package limiter keeps all processes together within an account's limits: its
// rate, its simultaneous calls and its quotas. It also judges the carrier's
// health, and slows or stops calls to suit.
//
// Calls are paced, not counted in windows. Permits are (1 s + guard) / qps
// apart, and one is forfeited unless it is used within half the guard, which
// leaves the other half for uneven delays on the way to the carrier.
package limiter

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/policy"
)

var (
	//go:embed reserve.lua
	reserveSource string
	//go:embed slot.lua
	slotSource string
	//go:embed report.lua
	reportSource string
	//go:embed recount.lua
	recountSource string

	reserveScript = keyspace.NewScript(reserveSource)
	slotScript    = keyspace.NewScript(slotSource)
	reportScript  = keyspace.NewScript(reportSource)
	recountScript = keyspace.NewScript(recountSource)
)

// Reach is the furthest ahead that reserve.lua hands out permits.
const Reach = 80 * time.Millisecond

// Rank is a call's standing at the limiter.
type Rank uint8

// The ranks.
const (
	// Routine calls leave the quotas' reserve alone.
	Routine Rank = iota
	// Bulk calls may use the reserve, but wait their turn.
	Bulk
	// Urgent calls get the next permit.
	Urgent
	// A Probe goes out while the breaker is open or the credentials are refused.
	Probe
	// External calls are not simpoll's own polling, so only the limits hold them.
	External

	numRanks = 5
)

// Why a call got no permit. None is the card's failure.
var (
	ErrWaitedTooLong = errors.New("waited too long for a permit")
	ErrHalted        = errors.New("the account makes no calls now")
	ErrQuotaSpent    = errors.New("the account's daily or monthly quota is spent")
)

// RuleSource knows an account's rules.
type RuleSource interface {
	Rules() *policy.Rules
	Refresh(context.Context) error
}

// Limiter is one process's door to one account's limits.
type Limiter struct {
	account keyspace.Account
	source  RuleSource
	id      string
	// closed says that only probes may call, as last heard from Redis.
	closed atomic.Bool
	coming atomic.Int64

	mu    sync.Mutex
	stock stock
	// foreseen asks for one permit, for a call that is on its way.
	foreseen bool
	lines    [numRanks][]*waiter
	tickets  uint64
	pacing   bool
	arrived  chan struct{}
	// servedAt is when a waiter last got a permit.
	servedAt time.Time

	slotFreed chan struct{}
	guard     guard
	tally     tally
}

// New makes a Limiter. Its goroutines run only while it is in use.
func New(account keyspace.Account, source RuleSource) *Limiter {
	return &Limiter{account: account, source: source, id: rand.Text()[:12], arrived: make(chan struct{}, 1), slotFreed: make(chan struct{})}
}

// Closed reports whether the account's breaker is open or its credentials are refused.
func (l *Limiter) Closed() bool { return l.closed.Load() }

type waiter struct {
	ticket   uint64
	deadline time.Time
	gone     <-chan struct{}
	answer   chan answer
}

type answer struct {
	useBy time.Time
	err   error
}

// Expect changes the count of calls that will ask as soon as the process has time
// for them. Some permits are fetched ahead for those, so that they need not wait.
func (l *Limiter) Expect(calls int) { l.coming.Add(int64(calls)) }

// Foresee has an idle limiter fetch a permit for a call that is a moment away.
// That call may not come in time, so this is done only where a permit is cheap to lose.
func (l *Limiter) Foresee() {
	rules := l.source.Rules()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pacing || l.Closed() || rules.HasQuota() || max(rules.Spacing(rules.QPS), l.stock.spacing) > shelfLife {
		return
	}
	if l.stock.freshen(time.Now()); l.stock.size() == 0 {
		l.foreseen = true
		l.pace()
	}
}

// Take reports whether one call may be made at once, on a permit in stock that nobody waits for.
func (l *Limiter) Take() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.source.Rules().Halted(now) || l.Closed() || l.waiters() > 0 {
		return false
	}
	l.stock.freshen(now)
	useBy, ok := l.stock.take(now)
	if ok {
		l.guard.note(useBy.Sub(now))
	}
	return ok
}

func (l *Limiter) waiters() (n int) {
	for _, line := range &l.lines {
		n += len(line)
	}
	return n
}

// Wait returns nil when one call may be made, at once. No Redis, no permit.
func (l *Limiter) Wait(ctx context.Context, rank Rank, deadline time.Time) error {
	w := &waiter{deadline: deadline, gone: ctx.Done(), answer: make(chan answer, 1)}
	for {
		l.join(rank, w)
		select {
		case <-w.gone:
			return context.Cause(ctx)
		case a := <-w.answer:
			if a.err != nil {
				return a.err
			}
			// This goroutine may have woken too late for its permit.
			spare := time.Until(a.useBy)
			if l.guard.note(spare); spare > 0 {
				return nil
			}
		}
	}
}

func (l *Limiter) join(rank Rank, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiters() == 0 {
		l.stock.freshen(time.Now())
	}
	l.tickets++
	w.ticket = l.tickets
	l.lines[rank] = append(l.lines[rank], w)
	l.pace()
}

func (l *Limiter) pace() {
	if !l.pacing {
		l.pacing = true
		go (&pacer{Limiter: l}).run()
	}
	select {
	case l.arrived <- struct{}{}:
	default:
	}
}

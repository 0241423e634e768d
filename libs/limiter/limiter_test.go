package limiter

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/localdb"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/testenv"
)

type fixedRules struct{ rules *policy.Rules }

func (f fixedRules) Rules() *policy.Rules        { return f.rules }
func (fixedRules) Refresh(context.Context) error { return context.Canceled }

type fixture struct {
	server  *localdb.Server
	account keyspace.Account
	rules   *policy.Rules
}

func newFixture(t *testing.T, qps float64) *fixture {
	t.Parallel()
	server := testenv.RedisServer(t, "--appendonly", "yes", "--appendfsync", "always")
	rdb, err := keyspace.Open(server.URL())
	require.NoError(t, err)
	t.Cleanup(func() { _ = rdb.Close() })
	f := &fixture{server, keyspace.Account{ID: "a", Redis: rdb}, &policy.Rules{Stamp: "s", QPS: qps, Guard: 400 * time.Millisecond}}
	f.rules.Location = time.UTC
	require.NoError(t, rdb.HSet(t.Context(), f.account.Key("meta"), "stamp", "s").Err())
	return f
}

func (f *fixture) limiter() *Limiter { return New(f.account, fixedRules{f.rules}) }

func soon() time.Time { return time.Now().Add(30 * time.Second) }

type callLog struct {
	mu    sync.Mutex
	times []time.Time
}

func (c *callLog) note() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.times = append(c.times, time.Now())
}

func (c *callLog) requireAtMost(t *testing.T, inASecond int) {
	require.Greater(t, len(c.times), inASecond)
	for i := range len(c.times) - inASecond {
		require.Greater(t, c.times[i+inASecond].Sub(c.times[i]), time.Second)
	}
}

func TestProcessesShareOnePace(t *testing.T) {
	const qps, each = 50, 40
	f := newFixture(t, qps)
	var (
		all  sync.WaitGroup
		made callLog
	)
	for range 3 {
		l := f.limiter()
		for range each {
			all.Go(func() {
				assert.NoError(t, l.Wait(t.Context(), Routine, soon()))
				made.note()
			})
		}
	}
	all.Wait()
	made.requireAtMost(t, qps)
}

func TestPermitsThatAreFetchedAheadKeepThePace(t *testing.T) {
	const qps, calls = 500, 600
	f := newFixture(t, qps)
	var (
		all  sync.WaitGroup
		made callLog
	)
	for range 2 {
		l := f.limiter()
		l.Expect(calls)
		all.Go(func() {
			for i := range calls {
				if i%50 == 0 {
					time.Sleep(20 * time.Millisecond) // Permits ripen unused.
					l.Foresee()
				}
				if !l.Take() {
					assert.NoError(t, l.Wait(t.Context(), Routine, soon()))
				}
				made.note()
			}
		})
	}
	all.Wait()
	made.requireAtMost(t, qps)
}

func TestAPermitInStockIsGoodOnlyInItsTimeAndWhileCallsMayGoOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ms = time.Millisecond
		rules, now := &policy.Rules{}, time.Now()
		l := New(keyspace.Account{}, fixedRules{rules})
		takeAt := func(at time.Duration) bool {
			time.Sleep(time.Until(now.Add(at)))
			return l.Take()
		}
		l.stock.add(run{next: now.Add(10 * ms), useBy: now.Add(time.Second), spacing: 10 * ms, count: 6})
		assert.False(t, takeAt(9*ms), "too early")
		assert.True(t, takeAt(10*ms))
		assert.False(t, takeAt(19*ms), "the next is not ripe")
		assert.Equal(t, []bool{true, true, false}, []bool{takeAt(52 * ms), l.Take(), l.Take()}, "two have lain too long, and two are ripe")

		rules.Paused = true
		assert.False(t, takeAt(60*ms))
		rules.Paused = false
		l.closed.Store(true)
		assert.False(t, l.Take())
		assert.ErrorIs(t, l.Wait(t.Context(), Routine, soon()), ErrHalted)
		assert.NoError(t, l.Wait(t.Context(), Probe, soon()))
	})
}

func TestNoPermitIsFetchedAheadAgainstAQuota(t *testing.T) {
	const calls = 50
	f := newFixture(t, 100_000)
	f.rules.DailyQuota = 1000
	server := f.account.Redis.InfoMap(t.Context(), "server").Item("Server", "run_id")
	require.NoError(t, f.account.Redis.HSet(t.Context(), f.account.Key("meta"), "server", server).Err())
	l := f.limiter()
	l.Expect(1000)
	for range calls {
		require.NoError(t, l.Wait(t.Context(), Routine, soon()))
	}
	l.Foresee()
	l.mu.Lock()
	defer l.mu.Unlock()
	assert.False(t, l.foreseen)
	assert.Zero(t, l.stock.size())
}

func TestAnUrgentCallPassesTheLine(t *testing.T) {
	f := newFixture(t, 10)
	routine, served := f.limiter(), make(chan Rank, 21)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			assert.NoError(t, routine.Wait(t.Context(), Routine, soon()))
			served <- Routine
		})
	}
	<-served
	require.NoError(t, f.limiter().Wait(t.Context(), Urgent, soon()))
	served <- Urgent
	all.Wait()
	close(served)
	var order []Rank
	for rank := range served {
		order = append(order, rank)
	}
	assert.Less(t, slices.Index(order, Urgent), 10)
}

func TestALimiterStartsLateOnAnotherServerAndNotAtAllWithout(t *testing.T) {
	f := newFixture(t, 1000)
	l := f.limiter()
	waited := func() time.Duration {
		began := time.Now()
		require.NoError(t, l.Wait(t.Context(), Urgent, soon()))
		return time.Since(began)
	}
	assert.Greater(t, waited(), time.Second, "its state is missing")
	f.server.Kill()
	assert.ErrorIs(t, l.Wait(t.Context(), External, time.Now().Add(300*time.Millisecond)), ErrWaitedTooLong)
	require.NoError(t, f.server.Start(t.Context()))
	assert.Greater(t, waited(), time.Second, "its state may be behind")
}

func TestAHaltedAccountServesOnlyOtherSystems(t *testing.T) {
	f := newFixture(t, 100)
	f.rules.Legacy = true
	assert.ErrorIs(t, f.limiter().Wait(t.Context(), Urgent, soon()), ErrHalted)
	assert.NoError(t, f.limiter().Wait(t.Context(), External, soon()))
}

func TestASlotThatIsNeverFreedExpires(t *testing.T) {
	f := newFixture(t, 100)
	f.rules.MaxConcurrent = 1
	held, err := f.limiter().TakeSlot(t.Context(), Routine, soon(), time.Hour)
	require.NoError(t, err)
	_, err = f.limiter().TakeSlot(t.Context(), Urgent, time.Now().Add(50*time.Millisecond), time.Hour)
	require.ErrorIs(t, err, ErrWaitedTooLong)
	_, err = f.limiter().HoldSlot(t.Context(), held, Routine, 100*time.Millisecond)
	require.NoError(t, err)
	_, err = f.limiter().TakeSlot(t.Context(), Routine, soon(), time.Hour)
	assert.NoError(t, err)
}

func TestAProcessThatMissesItsPermitsWidensItsGuardUntilItDoesNot(t *testing.T) {
	const configured = 40 * time.Millisecond
	var g guard
	now := time.Now()
	widthAfter := func(reviews int, late time.Duration) (width time.Duration) {
		for range reviews {
			now = now.Add(guardReview)
			for range 10 {
				g.note(g.width(configured, now)/2 - late)
			}
		}
		return g.width(configured, now)
	}
	assert.Equal(t, configured, widthAfter(20, 5*time.Millisecond))
	assert.Equal(t, 8*configured, widthAfter(20, 100*time.Millisecond))
	assert.Equal(t, configured, widthAfter(20, time.Millisecond))
}

func TestAWideGuardSpacesEveryonesPermits(t *testing.T) {
	const qps = 20
	f := newFixture(t, qps)
	slow, quick := f.limiter(), f.limiter()
	slow.guard.doublings = 2
	require.NoError(t, quick.Wait(t.Context(), Routine, soon()))
	began := time.Now()
	require.NoError(t, slow.Wait(t.Context(), Routine, soon()))
	for range qps {
		require.NoError(t, quick.Wait(t.Context(), Routine, soon()))
	}
	assert.Greater(t, time.Since(began), 2*time.Second, "the slow one's permit could have been used most of a second late")
}

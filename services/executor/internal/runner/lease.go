package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
)

var (
	errLeaseLost   = errors.New("the lease could not be renewed")
	errTaskTimeout = errors.New("the task timed out")
)

// A lease is one that this executor has acquired.
type lease struct {
	*queue.Lease
	runner *Runner
	// Redis read Lease.Now between these local times.
	askedAt, acquiredAt time.Time
	// held ends a little before the lease may, by this process's own clock. calls ends no later.
	held, calls context.Context
	lose        func()
	watchdog    *time.Timer
	unfinished  atomic.Bool
}

// now is Redis's time, or just before. So a call that starts "after" a request really does.
func (l *lease) now() time.Time {
	return l.Now.Add(time.Since(l.acquiredAt)).Truncate(time.Microsecond)
}

// atLatest is Redis's time, or just after. So a pause that is counted from it is never cut short.
func (l *lease) atLatest() time.Time {
	return l.Now.Add(time.Since(l.askedAt)).Truncate(time.Microsecond)
}

// safeFor is how long a lease that was asked for at a moment may still be relied on.
func (r *Runner) safeFor(askedAt time.Time) time.Duration {
	return time.Until(askedAt.Add(r.settings.Lease * 9 / 10))
}

func (r *Runner) acquire(token string) (*lease, error) {
	ctx, cancel := context.WithTimeout(r.life, redisTimeout)
	defer cancel()
	askedAt, delivery := time.Now(), queue.NewToken()
	acquired, err := r.queue.Acquire(ctx, token, delivery, r.settings.Lease)
	if err != nil {
		// If only the reply was lost, the cards would sit out a whole lease.
		acquired, err = r.queue.Acquire(ctx, token, delivery, r.settings.Lease)
	}
	if acquired == nil {
		return nil, err
	}
	l := &lease{Lease: acquired, runner: r, askedAt: askedAt, acquiredAt: time.Now()}
	held, release := context.WithCancel(context.Background())
	calls, stopCalls := context.WithCancelCause(r.life)
	l.held, l.calls = held, calls
	l.lose = func() {
		stopCalls(errLeaseLost)
		release()
	}
	l.watchdog = time.AfterFunc(r.safeFor(askedAt), l.lose)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leases[token] = l; !r.renewing {
		r.renewing = true
		go r.service.Supervise(r.life, "renewing leases", r.renewLeases)
	}
	return l, nil
}

// renewLeases runs for as long as there are any, so that an idle account costs nothing.
func (r *Runner) renewLeases(ctx context.Context) {
	for wait := r.settings.Renewal(); daemon.Sleep(ctx, wait); {
		r.mu.Lock()
		leases := slices.Collect(maps.Values(r.leases))
		r.renewing = len(leases) > 0
		r.mu.Unlock()
		if len(leases) == 0 {
			return
		}
		wait = r.settings.Renewal()
		for some := range slices.Chunk(leases, queue.ScriptCards) {
			if err := r.renew(ctx, some); err != nil {
				r.redisTrouble.Note(ctx, err)
				wait = min(wait, 100*time.Millisecond)
			}
		}
	}
}

func (r *Runner) renew(ctx context.Context, leases []*lease) error {
	ctx, cancel := context.WithTimeout(ctx, r.settings.Lease/4)
	defer cancel()
	tokens := make([]string, len(leases))
	for i, l := range leases {
		tokens[i] = l.Token
	}
	askedAt := time.Now()
	held, err := r.queue.Renew(ctx, tokens, r.settings.Lease)
	if err != nil {
		return err
	}
	for i, l := range leases {
		if held[i] {
			l.watchdog.Reset(r.safeFor(askedAt))
		} else {
			l.lose()
		}
	}
	return nil
}

func (l *lease) isUrgent() bool { return l.Rank == limiter.Urgent || l.Rank == limiter.Probe }

// run runs the lease's groups side by side.
func (l *lease) run() {
	r := l.runner
	ctx, cancel := context.WithTimeoutCause(l.calls, cmp.Or(r.settings.TaskTimeout, l.Rules.TaskTime()), errTaskTimeout)
	defer cancel()
	var unwritten sync.WaitGroup
	groups := slices.Collect(slices.Chunk(l.Entries, l.Rules.GroupSize()))
	unwritten.Add(len(groups))
	run := func(entries []queue.Entry) {
		runGroup(ctx, l, entries, func() {
			r.freeRoom(len(entries))
			unwritten.Done()
		})
	}
	if l.isUrgent() {
		batch.Each(groups, run)
	} else {
		r.limiter.Expect(len(groups))
		r.crew.Go(&r.line, len(groups), func(i int) {
			r.limiter.Expect(-1)
			run(groups[i])
		})
	}
	unwritten.Wait()

	r.mu.Lock()
	delete(r.leases, l.Token)
	r.mu.Unlock()
	l.watchdog.Stop()
	l.lose()
	if l.unfinished.Load() {
		r.meters.leasesLost.Inc()
		ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
		defer cancel()
		_ = r.queue.Release(ctx, l.Token) // Otherwise it expires.
	}
}

// finish writes a group's results, trying for as long as the lease may hold, and then calls done.
func (l *lease) finish(changes []*queue.Change, done func()) {
	// While more groups wait for the processor, their results are worth waiting for.
	var patience time.Duration
	if !l.isUrgent() && l.runner.line.waiting.Load() > 0 {
		patience = finishPatience
	}
	l.runner.finishes.Send(changes, patience, func(err error) {
		if err != nil && !errors.Is(err, queue.ErrNotLoaded) && l.held.Err() == nil {
			time.AfterFunc(100*time.Millisecond, func() { l.finish(changes, done) })
			return
		}
		if err != nil || slices.ContainsFunc(changes, func(c *queue.Change) bool { return c.Lost }) {
			l.unfinished.Store(true)
		}
		done()
	})
}

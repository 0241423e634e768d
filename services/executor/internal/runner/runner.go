// Package runner runs one account's leases in one executor, on an HTTP
// transport of the account's own.
package runner

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/libs/worker"
)

// Shared is what all of an executor's runners have in common.
type Shared struct {
	service    *daemon.Service
	settings   worker.Settings
	connectors map[string]carrier.Connector
	metrics    *metrics
	crew       crew
}

// NewShared registers the runners' metrics.
func NewShared(service *daemon.Service, settings worker.Settings, connectors []carrier.Connector) *Shared {
	s := &Shared{service: service, settings: settings, connectors: map[string]carrier.Connector{}, metrics: newMetrics(service.Metrics)}
	for _, connector := range connectors {
		s.connectors[connector.Spec().Name] = connector
	}
	return s
}

// Runner runs one account's leases.
type Runner struct {
	*Shared
	account *worker.Account
	log     zerolog.Logger
	meters  meters
	queue   *queue.Queue
	limiter *limiter.Limiter
	// marks records sends before they are made, and finishes ends tasks.
	marks, finishes *batch.Batcher[*queue.Change]

	transport *http.Transport
	opening   sync.Mutex
	client    atomic.Pointer[client]
	witness   witness

	redisTrouble, carrierTrouble, requestTrouble *daemon.Trouble

	// No step starts after intake ends. Calls go on until life does.
	intake, life context.Context
	end          context.CancelCauseFunc
	running      sync.WaitGroup
	roomFreed    daemon.Broadcast
	// starting counts the groups that have yet to make a request.
	starting atomic.Int64
	line     line

	mu                 sync.Mutex
	leases             map[string]*lease
	inFlight           int
	renewing, draining bool
}

const (
	redisTimeout = 3 * time.Second
	// A full executor holds a message this long before leaving it to another.
	roomWait = 50 * time.Millisecond
	// With this many batches of results unwritten, more work would only pile up.
	maxFinishBacklog = 2
	finishPatience   = 100 * time.Millisecond
	// With this many groups yet to make their first request, the executor is short of CPU or connections.
	maxStarting = 250
)

var errShutdown = errors.New("the executor is stopping")

// Start makes a Runner that takes work until ctx ends. Then Drain it.
func Start(ctx context.Context, shared *Shared, account *worker.Account) *Runner {
	r := &Runner{
		Shared: shared, account: account, intake: ctx, leases: map[string]*lease{},
		log:    shared.service.Log.With().Str("account", account.ID).Logger(),
		meters: shared.metrics.of(account.ID), queue: queue.New(shared.service.Redis, account.ID), transport: newTransport(),
	}
	r.life, r.end = context.WithCancelCause(context.WithoutCancel(ctx))
	r.limiter = limiter.New(r.queue.Account, r.queue)
	r.redisTrouble, r.carrierTrouble = daemon.NewTrouble(r.log, "using Redis"), daemon.NewTrouble(r.log, "calling the carrier")
	r.requestTrouble = daemon.NewTrouble(r.log, "a requested check failed")
	r.marks = r.batcher(func(ctx context.Context, changes []*queue.Change) error { return r.queue.Update(ctx, 0, changes) })
	r.finishes = r.batcher(r.queue.Finish)
	return r
}

func (r *Runner) batcher(write func(context.Context, []*queue.Change) error) *batch.Batcher[*queue.Change] {
	return batch.New(queue.ScriptCards, func(changes []*queue.Change) error {
		ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
		defer cancel()
		err := write(ctx, changes)
		r.noteRedis(err)
		return err
	})
}

// noteRedis passes over an account that is missing: it has been deleted, or control will load it.
func (r *Runner) noteRedis(err error) {
	if !errors.Is(err, queue.ErrNotLoaded) {
		r.redisTrouble.Note(r.life, err)
	}
}

// Take runs a lease in the background, unless it is over or another delivery
// has it. It returns false to leave the lease to another executor.
func (r *Runner) Take(dispatch *pb.Dispatch) bool {
	cards := int(dispatch.GetCards())
	if r.queue.Rules().Stamp == "" && r.queue.Refresh(r.intake) != nil {
		return r.intake.Err() == nil // Redis is away or empty, so the lease is lost anyway.
	}
	if !r.awaitRoom(cards) {
		return false
	}
	r.limiter.Foresee()
	l, err := r.acquire(dispatch.GetToken())
	if r.noteRedis(err); l == nil {
		r.freeRoom(cards)
		r.running.Done()
		return true
	}
	r.freeRoom(cards - len(l.Entries))
	size := l.Rules.GroupSize()
	r.starting.Add(int64((len(l.Entries) + size - 1) / size))
	go func() {
		defer r.running.Done()
		l.run()
	}()
	return true
}

func (r *Runner) awaitRoom(cards int) bool {
	timeout := time.After(roomWait)
	for {
		freed := r.roomFreed.Next()
		if r.takeRoom(cards) {
			return true
		}
		select {
		case <-freed:
		case <-timeout:
			return false
		case <-r.intake.Done():
			return false
		}
	}
}

func (r *Runner) takeRoom(cards int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// An idle executor takes any lease: it may have been sized by rules that this one has yet to see.
	full := r.inFlight > 0 && r.inFlight+cards > r.queue.Rules().MaxInFlight
	behind := r.starting.Load() >= maxStarting || r.finishes.Backlog() > maxFinishBacklog
	if full || behind || r.draining || r.intake.Err() != nil {
		return false
	}
	r.inFlight += cards
	r.running.Add(1)
	r.meters.inFlight.Set(float64(r.inFlight))
	return true
}

func (r *Runner) freeRoom(cards int) {
	r.mu.Lock()
	r.inFlight -= cards
	r.meters.inFlight.Set(float64(r.inFlight))
	r.mu.Unlock()
	r.roomFreed.Send()
}

// Drain lets the calls under way end within the grace period, and cancels the
// rest. Either way their cards go back to their lanes at once.
func (r *Runner) Drain() {
	r.mu.Lock()
	r.draining = true
	r.mu.Unlock()
	grace := time.AfterFunc(r.settings.ShutdownGrace, func() { r.end(errShutdown) })
	r.running.Wait()
	grace.Stop()
	r.end(errShutdown)
	r.transport.CloseIdleConnections()
	r.metrics.forget(r.account.ID)
}

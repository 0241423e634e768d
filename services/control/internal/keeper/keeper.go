// Package keeper keeps PostgreSQL and Redis in step. Inward runs the feed, which
// is the first load, the outbox, the rebuild after a flush and the repair after
// a failover. Outward run the journal and the checkpoint.
//
// Every replica runs it. A lock saves them from repeating one another's work,
// but each step is safe without it.
package keeper

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/semaphore"

	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

const (
	lockTTL   = 3 * time.Second
	stepLimit = time.Minute
	// After storing results a keeper rests, so that the next come in a larger batch.
	// The more there were, the longer: a transaction costs as much as forty rows.
	rest          = 50 * time.Millisecond
	restPerResult = 10 * time.Millisecond
	longestRest   = 400 * time.Millisecond
	retryAfter    = 250 * time.Millisecond
	// Signals bring most work. Scans only catch what they miss, so with many accounts they are rarer.
	scanTimePerAccount = 2500 * time.Microsecond
)

// Keeper runs a loop for each account that has work.
type Keeper struct {
	service   *daemon.Service
	store     *fleet.Store
	catalog   *catalog.Catalog
	schedule  *schedule.Schedule
	rates     rates
	scannedAt time.Time
	// bulkTurns bounds the long loads that go at once. More would only take CPU from Redis.
	bulkTurns *semaphore.Weighted

	mu  sync.Mutex
	ctx context.Context
	// rung holds the accounts whose loops are running, and whether each has been nudged since it last looked.
	rung     map[string]bool
	troubles map[string]*daemon.Trouble
}

// New makes a Keeper, which does nothing until it is started.
func New(service *daemon.Service, store *fleet.Store, schedule *schedule.Schedule) *Keeper {
	return &Keeper{
		service: service, store: store, catalog: store.Catalog, schedule: schedule,
		bulkTurns: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)) + 1),
		rung:      map[string]bool{}, troubles: map[string]*daemon.Trouble{},
	}
}

// Start runs the keeper until ctx ends.
func (k *Keeper) Start(ctx context.Context) {
	k.mu.Lock()
	k.ctx = ctx
	k.mu.Unlock()
	s := k.service
	s.Go(ctx, "listening for results", func(ctx context.Context) { keyspace.Journal.Listen(ctx, s.Redis, k.Nudge) })
	s.Every(ctx, "comparing Redis with PostgreSQL", time.Second, k.scan)
	s.Every(ctx, "recording quotas", recordSpentEvery, k.recordSpent)
	s.Every(ctx, "admitting moved cards", 250*time.Millisecond, k.admitArrivals)
	s.Every(ctx, "ending overdue commands", 500*time.Millisecond, k.endOverdueCommands)
	s.Every(ctx, "removing deleted accounts", time.Second, k.purgeAccounts)
	s.Every(ctx, "applying retention", time.Second, k.prune)
}

// Nudge has an account looked at soon.
func (k *Keeper) Nudge(account string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.ctx == nil || k.ctx.Err() != nil {
		return
	}
	if _, running := k.rung[account]; !running {
		if k.troubles[account] == nil {
			k.troubles[account] = daemon.NewTrouble(k.service.Log.With().Str("account", account).Logger(), "keeping Redis and PostgreSQL in step")
		}
		trouble := k.troubles[account]
		k.service.Go(k.ctx, "keeper", func(ctx context.Context) { k.keep(ctx, account, trouble) })
	}
	k.rung[account] = true
}

// answer reports whether the account has been nudged. If not, its loop must end.
func (k *Keeper) answer(account string, more bool) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.rung[account] && !more {
		delete(k.rung, account)
		return false
	}
	k.rung[account] = false
	return true
}

func (k *Keeper) keep(ctx context.Context, account string, trouble *daemon.Trouble) {
	for next := done; k.answer(account, next.more); {
		var err error
		next, err = k.lockedStep(ctx, account, next.inBulk)
		if errors.Is(err, queue.ErrOvertaken) || errors.Is(err, queue.ErrNotLoaded) {
			next, err = again, nil
		}
		if trouble.Note(ctx, err); err != nil {
			next = againAfter(retryAfter) // A failed batch is tried again, never skipped.
		}
		if !daemon.Sleep(ctx, next.pause) {
			return
		}
	}
}

// A sequel is what follows a step.
type sequel struct {
	more, inBulk bool
	pause        time.Duration
}

var (
	done        = sequel{}
	again       = sequel{more: true}
	againInBulk = sequel{more: true, inBulk: true}
)

func againAfter(pause time.Duration) sequel { return sequel{more: true, pause: pause} }

func (k *Keeper) lockedStep(ctx context.Context, account string, inBulk bool) (sequel, error) {
	batch := feedCards
	if inBulk {
		if err := k.bulkTurns.Acquire(ctx, 1); err != nil {
			return done, err
		}
		defer k.bulkTurns.Release(1)
		batch = bulkFeedCards
	}
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	q := k.schedule.Queue(account)
	if held, err := q.Hold(ctx, queue.KeeperLock, k.service.ID, lockTTL); !held {
		return againAfter(rest), err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = q.Unlock(ctx, queue.KeeperLock, k.service.ID) // Otherwise it expires.
	}()
	p, err := k.position(ctx, account)
	if p == nil {
		return done, err
	}
	p.batch = batch
	// Neither direction waits for the other to work: a full Redis needs its journal drained.
	inward := k.stepInward(ctx, p)
	next, outward := k.stepOutward(ctx, p)
	// The journal's rest must not slow a load or a re-plan.
	if p.Revision-p.head.Revision > int64(batch+bulkFeedCards) {
		next = againInBulk
	} else if p.behind() {
		next = again
	}
	return next, errors.Join(outward, inward)
}

// A position is where an account stands in both stores.
type position struct {
	account *catalog.Account
	queue   *queue.Queue
	head    *queue.Head
	progress
	// batch is how many changes the feed may apply in this step.
	batch int
}

type progress struct {
	Account               string
	Revision, Pruned, Fed int64
	CatalogVersion        int64
	Now, CheckpointedAt   time.Time
	CheckpointStartedAt   pgtype.Timestamptz
	CheckpointCursor      int64
}

const progressSQL = `SELECT account, revision, pruned_revision, fed_revision, version, clock_timestamp(), checkpointed_at, checkpoint_started_at, checkpoint_cursor
	FROM tb_account_feed JOIN tb_account_progress USING (account), tb_catalog `

// position is nil for an account that is gone. It reads Redis first, so that
// Redis can be ahead of PostgreSQL only if they have different histories.
func (k *Keeper) position(ctx context.Context, account string) (*position, error) {
	q := k.schedule.Queue(account)
	head, err := q.Head(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.Rows[progress](ctx, k.store.Pool, progressSQL+"WHERE account = $1", account)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	snapshot, err := k.catalog.At(ctx, rows[0].CatalogVersion)
	if err != nil || snapshot.Account(account) == nil {
		return nil, err
	}
	rows[0].CatalogVersion = snapshot.Version
	return &position{account: snapshot.Account(account), queue: q, head: head, progress: rows[0]}, nil
}

// scan nudges every account that has work, and reviews the accounts' alerts.
func (k *Keeper) scan(ctx context.Context) error {
	snapshot := k.catalog.Current()
	if time.Since(k.scannedAt) < time.Duration(len(snapshot.Accounts))*scanTimePerAccount {
		return nil
	}
	k.scannedAt = time.Now()
	heads, err := k.heads(ctx, snapshot.Accounts)
	k.rates.sample(heads)
	rows, rowsErr := db.Rows[progress](ctx, k.store.Pool, progressSQL)
	if rowsErr != nil {
		return rowsErr
	}
	for _, row := range rows {
		p := position{account: snapshot.Account(row.Account), head: heads[row.Account], progress: row}
		if p.head != nil && (p.behind() || !p.head.OldestResult.IsZero() || p.checkpointDue()) {
			k.Nudge(row.Account)
		}
	}
	return errors.Join(err, k.reviewAlerts(ctx, snapshot, heads))
}

// heads gives those that could be read, and the error of one that could not.
func (k *Keeper) heads(ctx context.Context, accounts []*catalog.Account) (heads map[string]*queue.Head, failure error) {
	queues := make([]*queue.Queue, len(accounts))
	for i, account := range accounts {
		queues[i] = k.schedule.Queue(account.ID)
	}
	heads = make(map[string]*queue.Head, len(accounts))
	queue.Heads(ctx, queues, func(i int, head *queue.Head, err error) {
		if err != nil {
			failure = err
			return
		}
		heads[accounts[i].ID] = head
	})
	return heads, failure
}

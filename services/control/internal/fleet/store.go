package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/events"
)

// ChunkCards is how many cards a bulk write takes in one transaction, and so how long it can hold up a command.
const ChunkCards = 2000

// Store writes the fleet.
type Store struct {
	Pool    *pgxpool.Pool
	Catalog *catalog.Catalog
	Events  *events.Log
	// Revised is told each account whose feed a committed write has advanced.
	Revised func(account string)
}

// Scope is what a write may touch: some cards, the accounts that they are in, and some others.
type Scope struct {
	ICCIDs   []string
	Accounts []string
}

// Tx is a write under way. Changes to the cards that it gives out are saved when it ends.
type Tx struct {
	pgx.Tx
	Now     time.Time
	Catalog *catalog.Snapshot

	// revisions holds the latest of each locked account.
	revisions map[string]int64
	cards     map[string]*tracked
	commands  map[string]*pb.Command
	alerts    alertBook
	jobs      map[string]*jobProgress
	events    []*pb.Event
}

// tracked is a card before and after the write. Either is nil if it is absent then.
type tracked struct {
	before, after *Card
	// touched asks for a new revision though the card's profile is the same.
	touched bool
}

var errRaced = errors.New("the cards kept changing accounts")

const deadlockDetected = "40P01"

// Write runs edit on locked cards, and commits what it changed. edit may run more than once.
func (s *Store) Write(ctx context.Context, scope Scope, edit func(*Tx) error) (err error) {
	const attempts = 10
	for attempt := range attempts {
		if attempt > 0 || len(scope.Accounts) == 0 {
			homes, err := db.Column[string](ctx, s.Pool, "SELECT DISTINCT account FROM tb_iot_card WHERE iccid = ANY($1)", scope.ICCIDs)
			if err != nil {
				return err
			}
			scope.Accounts = append(homes, scope.Accounts...)
		}
		err = s.write(ctx, scope, edit)
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); !errors.Is(err, errRaced) && (!ok || pgErr.Code != deadlockDetected) {
			return err
		}
	}
	return err
}

func (s *Store) write(ctx context.Context, scope Scope, edit func(*Tx) error) error {
	// The snapshot comes first, because fetching it under the locks could wait for a connection that waits for them.
	snapshot, err := s.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	tx := &Tx{
		Catalog: snapshot, revisions: map[string]int64{}, cards: make(map[string]*tracked, len(scope.ICCIDs)),
		commands: map[string]*pb.Command{}, jobs: map[string]*jobProgress{},
	}
	var revised []string
	err = db.Begin(ctx, s.Pool, func(pgTx pgx.Tx) (err error) {
		tx.Tx = pgTx
		if err := tx.load(ctx, scope); err != nil {
			return err
		}
		if err := edit(tx); err != nil {
			return err
		}
		revised, err = tx.save(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, account := range revised {
		s.Revised(account)
	}
	if len(tx.events) > 0 {
		s.Events.Appended.Send()
	}
	return nil
}

func (tx *Tx) load(ctx context.Context, scope Scope) error {
	var (
		account  string
		revision int64
		version  int64
	)
	rows, _ := tx.Query(ctx, "SELECT account, revision FROM tb_account_feed WHERE account = ANY($1) ORDER BY account FOR UPDATE", scope.Accounts)
	if _, err := pgx.ForEachRow(rows, []any{&account, &revision}, func() error {
		tx.revisions[account] = revision
		return nil
	}); err != nil {
		return err
	}
	if err := tx.QueryRow(ctx, "SELECT clock_timestamp(), version FROM tb_catalog").Scan(&tx.Now, &version); err != nil {
		return err
	}
	if version != tx.Catalog.Version && tx.lostAnAccount(ctx, scope.Accounts) {
		return errRaced
	}
	cards, err := SelectThese(ctx, tx, scope.ICCIDs)
	if err != nil {
		return err
	}
	for _, c := range cards {
		if _, locked := tx.revisions[c.Account]; !locked {
			return errRaced
		}
		tx.cards[c.ICCID] = &tracked{before: new(*c), after: c}
	}
	return tx.loadAlerts(ctx, cards)
}

// lostAnAccount reports whether the catalog has an account that was deleted while the write waited for its lock.
func (tx *Tx) lostAnAccount(ctx context.Context, accounts []string) bool {
	live, err := db.Column[string](ctx, tx, "SELECT id FROM tb_carrier_account WHERE id = ANY($1) AND NOT deleting", accounts)
	return err != nil || slices.ContainsFunc(accounts, func(id string) bool { return tx.Catalog.Account(id) != nil && !slices.Contains(live, id) })
}

// Card is a card of the write's scope, or nil if there is none.
func (tx *Tx) Card(iccid string) *Card {
	if t := tx.cards[iccid]; t != nil {
		return t.after
	}
	return nil
}

// Rules are those of a card's account, or nil if that is being deleted.
func (tx *Tx) Rules(c *Card) *policy.Rules {
	if account := tx.Catalog.Account(c.Account); account != nil {
		return account.Rules
	}
	return nil
}

// Delete removes a card. Its open command is cancelled, and its alerts recover.
func (tx *Tx) Delete(c *Card) {
	if c.Open != nil {
		tx.EndCommand(c, card.Cancelled, "the card was deleted")
	}
	tx.forgetFailures(c)
	tx.cards[c.ICCID].after = nil
}

func (tx *Tx) emit(c *Card, kind pb.EventType, at time.Time, event *pb.Event) {
	event.Type, event.Iccid, event.Account, event.OccurredAt = kind, c.ICCID, c.Account, card.Timestamp(at)
	tx.events = append(tx.events, event)
}

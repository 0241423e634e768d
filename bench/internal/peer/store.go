package peer

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/bench/internal/fleet"
)

const (
	storeBatch = 5000
	storeEvery = 100 * time.Millisecond
)

// CreateTable makes the table of values that peers store in.
func CreateTable(ctx context.Context, conn *pgx.Conn, cards int) error {
	if _, err := conn.Exec(ctx, `CREATE TABLE card (
		iccid text COLLATE "C" PRIMARY KEY, used_bytes bigint NOT NULL, read_at timestamptz) WITH (fillfactor = 70)`); err != nil {
		return err
	}
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"card"}, []string{"iccid", "used_bytes"},
		pgx.CopyFromSlice(cards, func(n int) ([]any, error) { return []any{fleet.ICCID(n), fleet.UsedBytes(n)}, nil }))
	return err
}

type change struct {
	iccid string
	used  int64
}

// A store writes changed values in batches. It is the cheapest that a user
// could write: it compares in memory, emits no event, and a job does not wait
// for its value to be committed.
type store struct {
	conn    *pgx.Conn
	last    []atomic.Int64
	changes chan change
}

func openStore(ctx context.Context, order Order) (*store, error) {
	conn, err := pgx.Connect(ctx, order.PostgresURL)
	s := &store{conn, make([]atomic.Int64, order.Cards), make(chan change, storeBatch)}
	for n := range s.last {
		s.last[n].Store(fleet.UsedBytes(n))
	}
	return s, err
}

func (s *store) put(ctx context.Context, iccid string, used int64) {
	if s.last[fleet.Number(iccid)].Swap(used) == used {
		return
	}
	select {
	case s.changes <- change{iccid, used}:
	case <-ctx.Done():
	}
}

func (s *store) write(ctx context.Context) error {
	var (
		iccids []string
		used   []int64
		tick   = time.Tick(storeEvery)
	)
	for {
		select {
		case <-ctx.Done():
			return nil
		case c := <-s.changes:
			if iccids, used = append(iccids, c.iccid), append(used, c.used); len(iccids) < storeBatch {
				continue
			}
		case <-tick:
		}
		if _, err := s.conn.Exec(context.WithoutCancel(ctx), `UPDATE card SET used_bytes = new.used, read_at = now()
			FROM unnest($1::text[], $2::bigint[]) AS new (iccid, used) WHERE card.iccid = new.iccid`, iccids, used); err != nil {
			return err
		}
		iccids, used = iccids[:0], used[:0]
	}
}

// Package events is the log of what changed, in one order for all readers.
package events

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// What a reader is told when it has missed events.
var (
	ErrCursorExpired = status.Error(codes.OutOfRange,
		"after: events since this cursor have passed retention: read the cards again, and start with no cursor")
	ErrCursorVoid = status.Error(codes.FailedPrecondition,
		"after: this cursor is void, as after a restore of the database: read the cards again, and start with no cursor")
)

// Log reads the events.
type Log struct {
	Pool *pgxpool.Pool
	// Appended announces this replica's commits.
	Appended daemon.Broadcast
}

// Append numbers events and writes them. It takes a lock that every writer of
// events needs and holds it until the commit, so it must be the last step.
func Append(ctx context.Context, tx pgx.Tx, events []*pb.Event) error {
	if len(events) == 0 {
		return nil
	}
	rows := make([][]any, len(events))
	for i, event := range events {
		rows[i] = []any{nil, int16(event.GetType()), event.GetAccount(), event.GetIccid(), nil}
		event.Type, event.Account, event.Iccid = 0, "", ""
		body, err := proto.Marshal(event)
		if err != nil {
			return err
		}
		rows[i][4] = body
	}
	var last int64
	if err := tx.QueryRow(ctx, "UPDATE tb_event_head SET last_id = greatest(last_id, "+db.Micros+") + $1 RETURNING last_id", len(rows)).Scan(&last); err != nil {
		return err
	}
	for i, row := range rows {
		row[0] = last - int64(len(rows)-1-i)
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"tb_event"}, []string{"id", "type", "account", "iccid", "body"}, pgx.CopyFromRows(rows))
	return err
}

// Filter picks events. Every field is optional.
type Filter struct {
	Types    []pb.EventType
	Accounts []string
	ICCID    string
}

func (f Filter) where() *db.Where {
	types := make([]int16, len(f.Types))
	for i, kind := range f.Types {
		types[i] = int16(kind)
	}
	where := new(db.Where).If(f.ICCID != "", "iccid = ?", f.ICCID)
	return oneOf(oneOf(where, "type", types), "account", f.Accounts)
}

// oneOf spells out a lone value, because only then does PostgreSQL read its index in order of id.
func oneOf[T any](where *db.Where, column string, values []T) *db.Where {
	if len(values) == 1 {
		return where.And(column+" = ?", values[0])
	}
	return where.If(len(values) > 0, column+" = ANY(?)", values)
}

// Head is the cursor after the newest event.
func (l *Log) Head(ctx context.Context) (cursor int64, err error) {
	err = l.Pool.QueryRow(ctx, "SELECT last_id FROM tb_event_head").Scan(&cursor)
	return cursor, err
}

// Read gives up to limit events after a cursor, or after 0 the oldest kept, and the cursor to go on from.
func (l *Log) Read(ctx context.Context, after int64, filter Filter, limit int) (events []*pb.Event, next int64, err error) {
	err = db.Read(ctx, l.Pool, func(tx pgx.Tx) error {
		var (
			pruned int64
			known  bool
		)
		if err := tx.QueryRow(ctx, "SELECT last_id, pruned_id, EXISTS (SELECT FROM tb_event WHERE id = $1) FROM tb_event_head", after).
			Scan(&next, &pruned, &known); err != nil {
			return err
		}
		switch {
		case after == next:
			return nil
		case known || after == 0 || after == pruned:
		case after < pruned:
			return ErrCursorExpired
		default:
			return ErrCursorVoid
		}
		if events, err = query(ctx, tx, filter.where().And("id > ?", after), "id", limit); len(events) == limit {
			next = events[limit-1].GetId()
		}
		return err
	})
	return events, next, err
}

// Newest gives the latest events, newest first.
func (l *Log) Newest(ctx context.Context, filter Filter, limit int) ([]*pb.Event, error) {
	return query(ctx, l.Pool, filter.where(), "id DESC", limit)
}

func query(ctx context.Context, q db.Querier, where *db.Where, order string, limit int) ([]*pb.Event, error) {
	rows, _ := q.Query(ctx, "SELECT id, type, account, iccid, body FROM tb_event "+where.Page(order, limit), where.Args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*pb.Event, error) {
		var body []byte
		event := &pb.Event{}
		if err := row.Scan(&event.Id, (*int32)(&event.Type), &event.Account, &event.Iccid, &body); err != nil {
			return nil, err
		}
		return event, proto.UnmarshalOptions{Merge: true}.Unmarshal(body, event)
	})
}

// Other replicas' commits are noticed by looking this often.
const pollEvery = 200 * time.Millisecond

// Next is Read, but waits until the log has moved past the cursor. The filter may still leave no events.
func (l *Log) Next(ctx context.Context, after int64, filter Filter, limit int) ([]*pb.Event, int64, error) {
	for {
		appended := l.Appended.Next()
		events, next, err := l.Read(ctx, after, filter, limit)
		if err != nil || next != after {
			return events, next, err
		}
		select {
		case <-appended:
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, after, ctx.Err()
		}
	}
}

// Prune deletes some of the events older than the retention, and reports whether
// more are left. Ids are times, so that is a walk along the start of the primary key.
func (l *Log) Prune(ctx context.Context, retention time.Duration) (more bool, err error) {
	const chunk = 10_000
	var deleted int
	err = l.Pool.QueryRow(ctx, `
		WITH old AS (
			SELECT id FROM tb_event
			WHERE id > (SELECT pruned_id FROM tb_event_head) AND id < (SELECT `+db.Micros+` - $1) ORDER BY id LIMIT $2
		), gone AS (
			DELETE FROM tb_event WHERE id BETWEEN (SELECT min(id) FROM old) AND (SELECT max(id) FROM old) RETURNING id
		), moved AS (
			UPDATE tb_event_head SET pruned_id = greatest(pruned_id, (SELECT max(id) FROM gone)) WHERE (SELECT count(*) FROM gone) > 0
		) SELECT count(*) FROM gone`, retention.Microseconds(), chunk).Scan(&deleted)
	return deleted == chunk, err
}

// Package staleness finds the cards that have not been read lately, without a
// scan of the fleet. An index on read times would cost a write at every read.
// But they only move forward, so the oldest in a span of ICCIDs, once measured,
// stays a bound, and a search can pass over the spans that it clears.
package staleness

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const (
	// Cards that were added or changed since a survey are searched one by one, up to this many.
	mostChanges = 20_000
	surveyEvery = 10 * time.Minute
	// Surveys of a large fleet are rarer, so that they take a hundredth of one connection's time.
	restFactor  = 100
	longestRest = 6 * time.Hour
)

// Finder is one replica's.
type Finder struct {
	pool      *pgxpool.Pool
	spanCards int
	latest    atomic.Pointer[survey]
	// next is the survey under way.
	next *survey
}

// New makes a Finder. Until its first survey, a search scans.
func New(pool *pgxpool.Pool) *Finder { return &Finder{pool: pool, spanCards: 1000} }

// A survey's spans hold every card whose revision is at most its account's here.
type survey struct {
	// revisions is by feed.History.
	revisions      map[string]int64
	spans          []span
	began, endedAt time.Time
}

type span struct {
	first, last               string
	firstAccount, lastAccount string
	// oldest is by check. A value that was never read counts as very old.
	oldest []time.Time
}

type feed struct {
	Account string
	// History tells the account from a namesake, and from itself before a restore, which
	// takes read times back and always brings another server process or another file.
	History  string
	Revision int64
}

func feedsOf(ctx context.Context, q db.Querier, account string) ([]feed, error) {
	where := new(db.Where).If(account != "", "id = ?", account)
	return db.Rows[feed](ctx, q, `SELECT id, concat(epoch, pg_postmaster_start_time(), pg_relation_filepath('tb_iot_card')), revision
		FROM tb_carrier_account JOIN tb_account_feed ON account = id `+where.String(), where.Args...)
}

// covers reports whether few cards have changed since the survey, and no restore has undone a change.
func (s *survey) covers(feeds []feed) bool {
	var changes int64
	for _, feed := range feeds {
		if feed.Revision < s.revisions[feed.History] {
			return false
		}
		changes += feed.Revision - s.revisions[feed.History]
	}
	return changes <= mostChanges
}

var spanSQL = func() string {
	var columns, oldest string
	for check := range card.CheckProtect {
		columns += ", " + fleet.ReadAtColumn(check)
		oldest += fmt.Sprintf(", min(coalesce(%s, 'epoch'))", fleet.ReadAtColumn(check))
	}
	return fmt.Sprintf(`SELECT min(iccid), max(iccid), min(account), max(account), ARRAY[%s]
		FROM (SELECT iccid, account%s FROM tb_iot_card WHERE iccid > $1 ORDER BY iccid LIMIT $2) cards HAVING count(*) > 0`, oldest[1:], columns)
}()

// Survey goes on measuring the fleet, if that is due. One goroutine calls it again and again.
func (f *Finder) Survey(ctx context.Context) error {
	if f.next == nil {
		if err := f.begin(ctx); err != nil || f.next == nil {
			return err
		}
	}
	next, after := f.next, ""
	for began := time.Now(); time.Since(began) < time.Minute; {
		if n := len(next.spans); n > 0 {
			after = next.spans[n-1].last
		}
		var s span
		switch err := f.pool.QueryRow(ctx, spanSQL, after, f.spanCards).Scan(&s.first, &s.last, &s.firstAccount, &s.lastAccount, &s.oldest); {
		case errors.Is(err, pgx.ErrNoRows):
			next.endedAt, f.next = time.Now(), nil
			f.latest.Store(next)
			return nil
		case err != nil:
			return err
		}
		next.spans = append(next.spans, s)
	}
	return nil
}

func (f *Finder) begin(ctx context.Context) error {
	last := f.latest.Load()
	if last != nil && time.Since(last.endedAt) < min(restFactor*last.endedAt.Sub(last.began), longestRest) {
		return nil
	}
	feeds, err := feedsOf(ctx, f.pool, "")
	if err != nil || last != nil && time.Since(last.endedAt) < surveyEvery && last.covers(feeds) {
		return err
	}
	f.next = &survey{revisions: map[string]int64{}, began: time.Now()}
	for _, feed := range feeds {
		f.next.revisions[feed.History] = feed.Revision
	}
	return nil
}

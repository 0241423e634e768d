package staleness

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// Search is for a page of the cards whose value was not read since a time.
type Search struct {
	Check card.Check
	Since time.Time
	// Account and After, an ICCID, repeat terms of the page's condition. They may be empty.
	Account, After string
	Limit          int
}

// Page gives the cards that a search finds among those that where picks.
func (f *Finder) Page(ctx context.Context, where *db.Where, search Search) (cards []*fleet.Card, err error) {
	// A card read between the two steps would leave the page short, as if it were the last.
	err = db.Read(ctx, f.pool, func(tx pgx.Tx) error {
		if err := f.narrow(ctx, tx, where, search); err != nil {
			return err
		}
		cards, err = fleet.Select(ctx, tx, where.Page("iccid", search.Limit), where.Args...)
		return err
	})
	return cards, err
}

func (f *Finder) narrow(ctx context.Context, tx pgx.Tx, where *db.Where, search Search) error {
	readAt := fleet.ReadAtColumn(search.Check)
	where.And("("+readAt+" IS NULL OR "+readAt+" < ?)", search.Since)
	s := f.latest.Load()
	feeds, err := feedsOf(ctx, tx, search.Account)
	if err != nil || s == nil || !s.covers(feeds) {
		return err
	}
	var (
		accounts  []string
		revisions []int64
	)
	for _, feed := range feeds {
		if surveyed := s.revisions[feed.History]; feed.Revision > surveyed {
			accounts, revisions = append(accounts, feed.Account), append(revisions, surveyed)
		}
	}
	firsts, lasts := s.suspects(search)
	// OFFSET and the needless upper bound keep the planner to the index on revisions.
	query := fmt.Sprintf(`(SELECT found.iccid FROM unnest($%[1]d::text[], $%[2]d::text[]) span (low, high),
			LATERAL (SELECT iccid FROM tb_iot_card %[5]s AND iccid BETWEEN low AND high ORDER BY iccid LIMIT %[6]d) found LIMIT %[6]d)
		UNION SELECT found.iccid FROM unnest($%[3]d::text[], $%[4]d::bigint[]) feed (id, surveyed),
			LATERAL (SELECT iccid FROM tb_iot_card %[5]s AND account = feed.id AND revision > surveyed AND revision <= surveyed + %[7]d OFFSET 0) found
		ORDER BY 1 LIMIT %[6]d`, len(where.Args)+1, len(where.Args)+2, len(where.Args)+3, len(where.Args)+4, where, search.Limit, math.MaxInt32)
	iccids, err := db.Column[string](ctx, tx, query, append(slices.Clone(where.Args), firsts, lasts, accounts, revisions)...)
	where.And("iccid = ANY(?)", iccids)
	return err
}

// suspects gives the ends of the runs of spans that may hold what a search is for.
func (s *survey) suspects(search Search) (firsts, lasts []string) {
	inRun := false
	for _, span := range s.spans {
		suspect := span.oldest[search.Check].Before(search.Since) && span.last > search.After &&
			(search.Account == "" || span.firstAccount <= search.Account && search.Account <= span.lastAccount)
		switch {
		case suspect && inRun:
			lasts[len(lasts)-1] = span.last
		case suspect:
			firsts, lasts = append(firsts, span.first), append(lasts, span.last)
		}
		inRun = suspect
	}
	return firsts, lasts
}

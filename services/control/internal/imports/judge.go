package imports

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// A listing is all that a file says of one card, under the number of its first row.
type listing struct {
	stagedRow
	repeated, bad bool
	// givenAt holds the row of each cell that came from a later one.
	givenAt map[string]int
}

// merge adds a later row's cells, or says how it contradicts the earlier ones.
func (l *listing) merge(row stagedRow) error {
	if !l.repeated {
		l.repeated, l.givenAt = true, map[string]int{}
	}
	for _, field := range slices.Sorted(maps.Keys(row.Cells)) {
		switch earlier, given := l.Cells[field]; {
		case !given:
			l.Cells[field], l.givenAt[field] = row.Cells[field], row.Number
		case earlier != row.Cells[field]:
			return fmt.Errorf("%s: card %s has %.40q in row %d and %.40q in row %d: keep one",
				field, l.ICCID, earlier, max(l.Number, l.givenAt[field]), row.Cells[field], row.Number)
		}
	}
	return nil
}

// judge finds the faults that no row shows by itself, and leaves one staged row for each good card.
func (u *upload) judge(ctx context.Context) error {
	var (
		listings []*listing
		last     stagedRow
	)
	for more := u.id != 0; more; {
		var rows []stagedRow
		if err := u.inTurn(ctx, func() (err error) {
			rows, err = u.rowsAfter(ctx, u.id, last.ICCID, last.Number)
			return err
		}); err != nil {
			return err
		}
		for _, row := range rows {
			if row.ICCID != last.ICCID {
				listings = append(listings, &listing{stagedRow: row})
			} else if err := listings[len(listings)-1].merge(row); err != nil {
				u.reject(listings[len(listings)-1], row.Number, err)
			}
			last = row
		}
		whole := len(listings)
		if more = len(rows) == fleet.ChunkCards; more {
			whole-- // The last card may go on in the next chunk.
		}
		if err := u.vet(ctx, listings[:whole]); err != nil {
			return err
		}
		if err := u.restage(ctx, listings[:whole]); err != nil {
			return err
		}
		listings = listings[whole:]
	}
	return nil
}

func (u *upload) reject(l *listing, row int, cause error) {
	l.bad = true
	u.faults.add(row, cause.Error())
}

func (u *upload) vet(ctx context.Context, listings []*listing) (err error) {
	listings = slices.DeleteFunc(slices.Clone(listings), func(l *listing) bool { return l.bad })
	upserts := make([]*fleet.Upsert, len(listings))
	for i, l := range listings {
		if upserts[i], err = u.upsert(l.stagedRow); err != nil {
			return err
		}
	}
	return u.inTurn(ctx, func() error {
		verdicts, err := u.store.Vet(ctx, upserts)
		for i, verdict := range verdicts {
			switch {
			case verdict.Fault != nil:
				u.reject(listings[i], listings[i].Number, verdict.Fault)
			case verdict.Created:
				u.created++
			default:
				u.updated++
			}
		}
		return err
	})
}

// restage drops the rows of bad cards, and makes one of each repeated card's.
func (u *upload) restage(ctx context.Context, listings []*listing) error {
	var (
		dropped []string
		merged  []stagedRow
	)
	for _, l := range listings {
		if l.bad || l.repeated {
			dropped = append(dropped, l.ICCID)
		}
		if l.repeated && !l.bad {
			merged = append(merged, l.stagedRow)
		}
	}
	if err := u.transact(ctx, func(tx pgx.Tx) (err error) {
		if dropped != nil {
			_, err = tx.Exec(ctx, "DELETE FROM tb_card_import_row WHERE import_id = $1 AND iccid = ANY($2)", u.id, dropped)
		}
		return err
	}); err != nil {
		return err
	}
	return u.copyRows(ctx, merged)
}

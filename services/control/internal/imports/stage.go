package imports

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// A stagedRow is a row that could be read.
type stagedRow struct {
	ICCID  string
	Number int
	Cells  cardfile.Cells
}

// stage copies a file's rows to PostgreSQL. It holds a connection only while it has a chunk at hand.
func (u *upload) stage(ctx context.Context, rows iter.Seq2[cardfile.Row, error]) error {
	var chunk []stagedRow
	for row, err := range rows {
		if bad, ok := errors.AsType[*cardfile.RowError](err); ok {
			u.faults.add(bad.Row, bad.Message)
			continue
		}
		if err != nil {
			return err
		}
		if chunk = append(chunk, stagedRow{row.ICCID, row.Number, row.Cells()}); len(chunk) == fleet.ChunkCards {
			if err := u.copyRows(ctx, chunk); err != nil {
				return err
			}
			chunk = chunk[:0]
		}
	}
	return u.copyRows(ctx, chunk)
}

func (u *upload) copyRows(ctx context.Context, rows []stagedRow) error {
	if len(rows) == 0 {
		return nil
	}
	return u.transact(ctx, func(tx pgx.Tx) error {
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"tb_card_import_row"}, []string{"import_id", "iccid", "number", "cells"},
			pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) { return []any{u.id, rows[i].ICCID, rows[i].Number, rows[i].Cells}, nil }))
		return err
	})
}

// transact changes an upload's staged rows, unless they have been cleared away. The first call records the upload.
func (u *upload) transact(ctx context.Context, change func(pgx.Tx) error) error {
	return u.inTurn(ctx, func() error {
		return db.Begin(ctx, u.store.Pool, func(tx pgx.Tx) error {
			sql, args := "UPDATE tb_card_import SET touched_at = now() WHERE id = $1 RETURNING id", []any{u.id}
			if u.id == 0 {
				sql, args = "INSERT INTO tb_card_import (account, allow_move) VALUES ($1, $2) RETURNING id", []any{u.Account, u.AllowMove}
			}
			switch err := tx.QueryRow(ctx, sql, args...).Scan(&u.id); {
			case errors.Is(err, pgx.ErrNoRows):
				return errAbandoned
			case err != nil:
				return err
			}
			return change(tx)
		})
	})
}

// rowsAfter gives the next chunk of an import's rows, in order of card.
func (im *Importer) rowsAfter(ctx context.Context, id int64, iccid string, number int) (rows []stagedRow, err error) {
	err = db.Begin(ctx, im.store.Pool, func(tx pgx.Tx) error {
		// The planner has no figures for rows this new, and might sort them all for each chunk.
		if _, err := tx.Exec(ctx, "SET LOCAL enable_sort = off"); err != nil {
			return err
		}
		rows, err = db.Rows[stagedRow](ctx, tx, `SELECT iccid, number, cells FROM tb_card_import_row
			WHERE import_id = $1 AND (iccid, number) > ($2, $3) ORDER BY iccid, number LIMIT $4`, id, iccid, number, fleet.ChunkCards)
		return err
	})
	return rows, err
}

// terms are the options that bear on every row.
type terms struct {
	Account   string
	AllowMove bool
}

// upsert leaves alone whatever the row does not give.
func (t terms) upsert(staged stagedRow) (*fleet.Upsert, error) {
	row, err := staged.Cells.Row(staged.ICCID)
	u := &fleet.Upsert{
		ICCID: row.ICCID, Account: cmp.Or(row.Account, t.Account), AllowMove: t.AllowMove,
		PollingEnabled: row.PollingEnabled, Known: row.Values, CheckedAt: row.CheckedAt,
	}
	if row.MSISDN != "" {
		u.MSISDN = new(row.MSISDN)
	}
	if row.Category != "" {
		u.Category = new(row.Category)
	}
	if row.UsageLimit.Known {
		u.UsageLimit = new(row.UsageLimit.N)
	}
	return u, err
}

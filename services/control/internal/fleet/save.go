package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/events"
)

// A changeset is what a write does to the cards' tables.
type changeset struct {
	inserted, updated []tracked
	// entered holds the cards that are new to their accounts.
	entered    []*Card
	deleted    []string
	tombstones []Tombstone
	counts     map[cohortKey]int64
	revised    map[string]bool
}

// Tombstone tells the feed that a card has left an account.
type Tombstone struct {
	ICCID, Account string
	Revision       int64
}

func (tx *Tx) save(ctx context.Context) (revised []string, err error) {
	changes := tx.diff()
	if err := tx.markArrivals(ctx, changes.entered); err != nil {
		return nil, err
	}
	if err := insertRows(ctx, tx, changes.inserted); err != nil {
		return nil, err
	}
	if err := updateRows(ctx, tx, changes.updated); err != nil {
		return nil, err
	}
	if err := Commands.Put(ctx, tx, slices.Collect(maps.Values(tx.commands))...); err != nil {
		return nil, err
	}
	if err := tx.saveAlerts(ctx); err != nil {
		return nil, err
	}

	batch := &pgx.Batch{}
	changes.queueRemovals(batch)
	queueCounts(batch, changes.counts)
	for account := range changes.revised {
		batch.Queue("UPDATE tb_account_feed SET revision = $2 WHERE account = $1", account, tx.revisions[account])
	}
	tx.queueJobProgress(batch)
	if batch.Len() > 0 {
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return nil, err
		}
	}
	// Events come last, because their lock is everyone's.
	return slices.Collect(maps.Keys(changes.revised)), events.Append(ctx, tx, tx.events)
}

func (tx *Tx) diff() *changeset {
	changes := &changeset{counts: map[cohortKey]int64{}, revised: map[string]bool{}}
	revise := func(account string) int64 {
		tx.revisions[account]++
		changes.revised[account] = true
		return tx.revisions[account]
	}
	// One order of insertion keeps writes of the same new cards from deadlocking.
	for _, iccid := range slices.Sorted(maps.Keys(tx.cards)) {
		t := tx.cards[iccid]
		before, after := t.before, t.after
		stays := before != nil && after != nil && before.Account == after.Account
		if before != nil {
			changes.counts[cohortOf(before)]--
			if !stays {
				changes.tombstones = append(changes.tombstones, Tombstone{iccid, before.Account, revise(before.Account)})
			}
		}
		if after == nil {
			changes.deleted = append(changes.deleted, iccid)
			continue
		}
		changes.counts[cohortOf(after)]++
		switch {
		case !stays:
			after.Revision = revise(after.Account)
			after.Born, after.Arriving = after.Revision, before != nil
			changes.entered = append(changes.entered, after)
		case t.touched || after.Profile != before.Profile || after.Command.ID != before.Command.ID:
			after.Revision = revise(after.Account)
		case *after == *before:
			continue
		}
		if before == nil {
			changes.inserted = append(changes.inserted, tracked{before: blank, after: after})
		} else {
			changes.updated = append(changes.updated, *t)
		}
	}
	return changes
}

// markArrivals holds back the cards that were lately in another account, where a task may still have them.
func (tx *Tx) markArrivals(ctx context.Context, entered []*Card) error {
	if len(entered) == 0 {
		return nil
	}
	iccids := make([]string, len(entered))
	for i, c := range entered {
		iccids[i] = c.ICCID
	}
	earlier, err := Tombstones(ctx, tx, "WHERE iccid = ANY($1)", iccids)
	if err != nil {
		return err
	}
	if err := tx.recallCommands(ctx, earlier); err != nil {
		return err
	}
	var returned, homes []string
	for _, tombstone := range earlier {
		if c := tx.Card(tombstone.ICCID); c.Account == tombstone.Account {
			returned, homes = append(returned, c.ICCID), append(homes, c.Account)
		} else {
			c.Arriving = true
		}
	}
	if returned != nil {
		_, err = tx.Exec(ctx, "DELETE FROM tb_card_tombstone WHERE (iccid, account) IN (SELECT unnest($1::text[]), unnest($2::text[]))", returned, homes)
	}
	return err
}

// Tombstones gives those that a clause, from WHERE on, picks.
func Tombstones(ctx context.Context, q db.Querier, clause string, args ...any) ([]Tombstone, error) {
	return db.Rows[Tombstone](ctx, q, "SELECT iccid, account, revision FROM tb_card_tombstone "+clause, args...)
}

func (c *changeset) queueRemovals(batch *pgx.Batch) {
	if len(c.tombstones) == 0 {
		return
	}
	var (
		iccids, accounts []string
		revisions        []int64
	)
	for _, t := range c.tombstones {
		iccids, accounts, revisions = append(iccids, t.ICCID), append(accounts, t.Account), append(revisions, t.Revision)
	}
	batch.Queue("INSERT INTO tb_card_tombstone (iccid, account, revision) SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[])",
		iccids, accounts, revisions)
	batch.Queue("DELETE FROM tb_iot_card WHERE iccid = ANY($1)", c.deleted)
}

package keeper

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// admitArrivals lets moved cards into their new accounts, once their old ones have let go.
func (k *Keeper) admitArrivals(ctx context.Context) error {
	for after := ""; ; {
		arrivals, err := fleet.Select(ctx, k.store.Pool, "WHERE arriving AND iccid > $1 ORDER BY iccid LIMIT $2", after, fleet.ChunkCards)
		if err != nil || len(arrivals) == 0 {
			return err
		}
		if err := k.admit(ctx, arrivals); err != nil {
			return err
		}
		after = arrivals[len(arrivals)-1].ICCID
	}
}

func (k *Keeper) admit(ctx context.Context, arrivals []*fleet.Card) error {
	free := map[string]*fleet.Card{}
	for _, c := range arrivals {
		free[c.ICCID] = c
	}
	tombstones, err := fleet.Tombstones(ctx, k.store.Pool, "WHERE iccid = ANY($1)", slices.Collect(maps.Keys(free)))
	if err != nil {
		return err
	}
	byAccount := map[string][]fleet.Tombstone{}
	for _, tombstone := range tombstones {
		byAccount[tombstone.Account] = append(byAccount[tombstone.Account], tombstone)
	}
	for account, tombstones := range byAccount {
		for some := range slices.Chunk(tombstones, queue.ScriptCards) {
			held, err := k.stillHeld(ctx, account, some)
			if err != nil {
				return err
			}
			for _, iccid := range held {
				delete(free, iccid)
			}
		}
	}
	if len(free) == 0 {
		return nil
	}
	return k.store.Write(ctx, fleet.Scope{ICCIDs: slices.Collect(maps.Keys(free))}, func(tx *fleet.Tx) error {
		for iccid, seen := range free {
			if c := tx.Card(iccid); c != nil && c.Account == seen.Account && c.Born == seen.Born {
				c.Arriving = false
			}
		}
		return nil
	})
}

// stillHeld gives the cards that an account may yet call for.
func (k *Keeper) stillHeld(ctx context.Context, account string, tombstones []fleet.Tombstone) (held []string, err error) {
	iccids := make([]string, len(tombstones))
	for i, tombstone := range tombstones {
		iccids[i] = tombstone.ICCID
	}
	q := k.schedule.Queue(account)
	if slices.ContainsFunc(k.catalog.Current().Deleting, func(a *catalog.Account) bool { return a.ID == account }) {
		if purged, err := q.Purge(ctx); !purged {
			return iccids, err
		}
		return nil, nil
	}
	snapshot, err := q.Read(ctx, iccids)
	if errors.Is(err, queue.ErrNotLoaded) {
		return iccids, nil
	}
	for i, entry := range snapshot.Entries {
		if snapshot.Revision < tombstones[i].Revision || entry.Holder != nil && entry.Holder.ExpiresAt.After(snapshot.Now) {
			held = append(held, entry.ICCID)
		}
	}
	return held, err
}

// endOverdueCommands fails the commands that no task will end: those from before
// a switch of mode, and those whose deadline passed while their account made no calls.
func (k *Keeper) endOverdueCommands(ctx context.Context) error {
	for {
		snapshot := k.catalog.Current()
		voidBefore := snapshot.ModeChangedAt
		if snapshot.Settings.Legacy {
			voidBefore = time.Now().Add(time.Hour)
		}
		// A command that has been sent is left time to be read back.
		overdue, err := db.Rows[overdueCommand](ctx, k.store.Pool, `SELECT id, iccid, account FROM tb_card_command
			WHERE finished_at IS NULL AND (created_at < $1 OR deadline < now() - interval '2 seconds' AND (sends = 0 OR deadline < now() - interval '5 minutes'))
			LIMIT $2`, voidBefore, fleet.ChunkCards)
		if err != nil || len(overdue) == 0 {
			return err
		}
		if overdue, err = k.withoutUnstoredResults(ctx, overdue); len(overdue) == 0 {
			return err
		}
		var scope fleet.Scope
		for _, command := range overdue {
			scope.ICCIDs = append(scope.ICCIDs, command.ICCID)
		}
		ended := 0
		if err := k.store.Write(ctx, scope, func(tx *fleet.Tx) error {
			for _, command := range overdue {
				switch c := tx.Card(command.ICCID); {
				case c == nil || c.Open.GetId() != command.ID:
					continue
				case tx.Catalog.Settings.Legacy || c.Open.GetCreatedAt().AsTime().Before(tx.Catalog.ModeChangedAt):
					tx.EndCommand(c, card.Failed, fleet.ErrLegacy.Error())
				case c.Open.GetDeadline().AsTime().Before(tx.Now):
					tx.EndCommand(c, card.Failed, policy.ExpiryError(c.Open.GetError()))
				default:
					continue
				}
				ended++
			}
			return nil
		}); err != nil || ended < fleet.ChunkCards {
			return err
		}
	}
}

type overdueCommand struct{ ID, ICCID, Account string }

// withoutUnstoredResults leaves out the commands whose real outcome may be waiting in the journal.
func (k *Keeper) withoutUnstoredResults(ctx context.Context, overdue []overdueCommand) ([]overdueCommand, error) {
	var accounts []*catalog.Account
	for _, command := range overdue {
		if account := k.catalog.Current().Account(command.Account); account != nil && !slices.Contains(accounts, account) {
			accounts = append(accounts, account)
		}
	}
	heads, err := k.heads(ctx, accounts)
	return slices.DeleteFunc(overdue, func(command overdueCommand) bool {
		head := heads[command.Account]
		return head == nil || head.JournalLag() > time.Second
	}), err
}

func (k *Keeper) purgeAccounts(ctx context.Context) (err error) {
	for _, account := range k.catalog.Current().Deleting {
		err = errors.Join(err, k.Purge(ctx, account.ID))
	}
	return err
}

// Purge removes a deleted account's data, and then the account, unless a call of its may still be under way.
func (k *Keeper) Purge(ctx context.Context, account string) error {
	purged, err := k.schedule.Queue(account).Purge(ctx)
	if err != nil {
		return err
	}
	for after := ""; ; {
		iccids, err := db.Column[string](ctx, k.store.Pool, "SELECT iccid FROM tb_iot_card WHERE account = $1 AND iccid > $2 ORDER BY iccid LIMIT $3", account, after, fleet.ChunkCards)
		if err != nil {
			return err
		}
		if len(iccids) == 0 {
			break
		}
		if err := k.store.Write(ctx, fleet.Scope{Accounts: []string{account}, ICCIDs: iccids}, func(tx *fleet.Tx) error {
			for _, iccid := range iccids {
				if c := tx.Card(iccid); c != nil && tx.Rules(c) == nil {
					tx.Delete(c)
				}
			}
			return nil
		}); err != nil {
			return err
		}
		after = iccids[len(iccids)-1]
	}
	alerts, err := k.store.AccountAlerts(ctx)
	for _, alert := range alerts {
		if alert.GetAccount() == account {
			err = errors.Join(err, k.store.SetAccountAlert(ctx, account, alert.GetKind(), ""))
		}
	}
	if err != nil || !purged {
		return err
	}
	k.schedule.Forget(account)
	return k.catalog.DropAccount(ctx, account)
}

// A Redis that has been behind for longer than this is loaded from nothing.
const tombstoneLife = 7 * 24 * time.Hour

// prune deletes, a bounded part at a time, what has passed its retention.
func (k *Keeper) prune(ctx context.Context) error {
	retention := k.catalog.Current().Settings.Retention
	for more := true; more; {
		var err error
		if more, err = k.store.Events.Prune(ctx, retention); err != nil {
			return err
		}
	}
	// A command is kept for as long as a late decision or a repeated request id may need it.
	_, err := k.store.Pool.Exec(ctx, `
		WITH commands AS (
			DELETE FROM tb_card_command WHERE id = ANY(ARRAY(
				SELECT id FROM tb_card_command WHERE finished_at < now() - greatest($1, interval '7 days') ORDER BY finished_at LIMIT 5000))
		), alerts AS (
			DELETE FROM tb_polling_failure_alert WHERE id = ANY(ARRAY(
				SELECT id FROM tb_polling_failure_alert WHERE recovered_at < now() - $1::interval ORDER BY recovered_at LIMIT 5000))
		), jobs AS (
			DELETE FROM tb_job WHERE id = ANY(ARRAY(
				SELECT id FROM tb_job WHERE finished_at < now() - greatest($1, interval '7 days') LIMIT 5000))
		), tombstones AS (
			DELETE FROM tb_card_tombstone WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM tb_card_tombstone WHERE deleted_at < now() - $2::interval ORDER BY deleted_at LIMIT 5000))
			RETURNING account, revision
		)
		UPDATE tb_account_feed f SET pruned_revision = greatest(pruned_revision, t.revision)
		FROM (SELECT account, max(revision) AS revision FROM tombstones GROUP BY account) t WHERE f.account = t.account`,
		retention, tombstoneLife)
	return err
}

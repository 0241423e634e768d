package keeper

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

const (
	feedCards = fleet.ChunkCards
	// A long load goes in larger batches, whose cards lie closer together in their bands.
	bulkFeedCards    = 20_000
	reloadedCommands = 5000
	nextChanges      = "WHERE account = $1 AND revision > $2 AND revision <= $3 ORDER BY revision LIMIT $4"
)

// foreign reports whether Redis is empty, follows another history of PostgreSQL, or has missed tombstones that are gone.
func (p *position) foreign() bool {
	h := p.head
	return h.Epoch != p.account.Ruleset.Epoch ||
		h.Revision > p.Fed || h.Target > p.Revision || h.RulesVersion > p.CatalogVersion ||
		p.Pruned > max(h.Revision, h.Target)
}

func (p *position) behind() bool {
	h, rules := p.head, p.account.Ruleset
	return p.foreign() || h.Stamp != rules.Stamp || h.Revision < p.Revision || !h.Verified || h.Unmarked || h.Planned != rules.PlanKey
}

// stepInward brings Redis one bounded step nearer to PostgreSQL.
func (k *Keeper) stepInward(ctx context.Context, p *position) error {
	if changed, err := k.applyRules(ctx, p); changed || err != nil {
		return err
	}
	head := *p.head
	// Commands have the newest revisions, and would otherwise be loaded last.
	if head.Unmarked {
		if err := k.reloadCommands(ctx, p); err != nil {
			return err
		}
		return p.queue.Marked(ctx, &head)
	}
	if head.Revision < p.Revision {
		var err error
		if head.Revision, err = k.feed(ctx, p); err != nil {
			return err
		}
	}
	switch {
	case !head.Verified && head.Revision == p.Revision:
		if err := errors.Join(k.recount(ctx, p), k.reloadCommands(ctx, p)); err != nil {
			return err
		}
		return p.queue.Verify(ctx, &head)
	case head.Verified && head.Planned != p.account.Ruleset.PlanKey:
		return p.queue.Replan(ctx, &head, p.account.Ruleset.PlanKey)
	}
	return nil
}

// applyRules gives Redis the account's rules, and starts it from nothing if it must.
func (k *Keeper) applyRules(ctx context.Context, p *position) (changed bool, err error) {
	rules := p.account.Ruleset
	if !p.foreign() {
		if p.head.Stamp == rules.Stamp {
			return false, nil
		}
		return true, p.queue.SetRules(ctx, p.head, rules)
	}
	if !p.head.Verified {
		if err := k.recount(ctx, p); err != nil {
			return false, err
		}
	}
	if err := k.disownLostHistory(ctx, p); err != nil {
		return false, err
	}
	if err := p.queue.Reset(ctx, p.head, rules, p.Revision); err != nil {
		return false, err
	}
	if p.Revision > 0 {
		k.service.Log.Info().Str("account", p.Account).Msg("loading the schedule from PostgreSQL")
	}
	return true, nil
}

// reloadCommands loads the open commands into a Redis that may have lost data.
// Each may have been sent, unknown to both stores, and so may yet land.
func (k *Keeper) reloadCommands(ctx context.Context, p *position) error {
	commanded, err := db.Column[string](ctx, k.store.Pool,
		"SELECT iccid FROM tb_card_command WHERE finished_at IS NULL AND account = $1 ORDER BY id LIMIT $2", p.Account, reloadedCommands)
	if err != nil {
		return err
	}
	_, err = k.schedule.Edit(ctx, commanded, func(d *queue.Draft) {
		if c := d.Card; c.Command.State.Open() {
			c.Control.Unsettled[c.Command.Action] = d.Now.Add(d.Rules.LandingTime())
			c.Command.Look = false // It would take that send's work for another's.
		}
	})
	return err
}

// disownLostHistory skips the revisions that Redis has seen and a restore has undone. Were
// they used again, a replica or snapshot from before the restore would pass for up to date.
func (k *Keeper) disownLostHistory(ctx context.Context, p *position) error {
	h := p.head
	if h.Revision <= p.Fed && h.Target <= p.Revision {
		return nil
	}
	return k.store.Pool.QueryRow(ctx, `UPDATE tb_account_feed SET revision = greatest(revision, $2) + 1, pruned_revision = greatest(revision, $2) + 1
		WHERE account = $1 RETURNING revision`, p.Account, max(h.Revision, h.Target)).Scan(&p.Revision)
}

// PushRules gives Redis the rules of some accounts now, so that a change is in
// force when its caller hears back. What it cannot do soon is left to the keeper.
func (k *Keeper) PushRules(ctx context.Context, accounts ...*catalog.Account) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var all errgroup.Group
	all.SetLimit(8)
	for _, account := range accounts {
		all.Go(func() error { return k.Align(ctx, account.ID) })
	}
	_ = all.Wait()
}

// Align gives Redis an account's rules now, and starts it from nothing if it must. The keeper does the rest soon.
func (k *Keeper) Align(ctx context.Context, account string) (err error) {
	defer k.Nudge(account)
	for err = queue.ErrOvertaken; errors.Is(err, queue.ErrOvertaken); {
		var p *position
		if p, err = k.position(ctx, account); p != nil {
			_, err = k.applyRules(ctx, p)
		}
	}
	return err
}

// feed applies the next batch of changes, and returns the revision that Redis has then reached.
func (k *Keeper) feed(ctx context.Context, p *position) (reached int64, err error) {
	pool, from, reached := k.store.Pool, p.head.Revision, p.Revision
	if p.Fed < reached {
		if _, err := pool.Exec(ctx, "UPDATE tb_account_progress SET fed_revision = greatest(fed_revision, $2) WHERE account = $1", p.Account, reached); err != nil {
			return 0, err
		}
	}
	tombstones, err := fleet.Tombstones(ctx, pool, nextChanges, p.Account, from, reached, p.batch)
	if err != nil {
		return 0, err
	}
	if len(tombstones) == p.batch {
		reached = tombstones[p.batch-1].Revision
	}
	if reached, err = k.follow(ctx, p, reached); err != nil {
		return 0, err
	}
	if err := k.bury(ctx, p, slices.DeleteFunc(tombstones, func(t fleet.Tombstone) bool { return t.Revision > reached })); err != nil {
		return 0, err
	}
	return reached, p.queue.Advance(ctx, p.head, reached)
}

// follow applies the next batch of cards, up to a revision at most, and returns the one that it has reached.
func (k *Keeper) follow(ctx context.Context, p *position, limit int64) (reached int64, err error) {
	intake, err := p.queue.Intake(ctx)
	if err != nil {
		return 0, err
	}
	var (
		from, seen = p.head.Revision, 0
		others     []string
	)
	reached = limit
	if err := fleet.Each(ctx, k.store.Pool, func(row *fleet.Card) error {
		if seen++; seen == p.batch {
			reached = row.Revision
		}
		if isNew := row.Born > from || row.Revision <= p.head.Target; !isNew || row.Command.ID != "" {
			others = append(others, row.ICCID)
			return nil
		}
		return intake.Add(row.ICCID, func(d *queue.Draft) { schedule.Follow(d, row) })
	}, nextChanges, p.Account, from, limit, p.batch); err != nil {
		return 0, err
	}
	refused, err := intake.Commit(ctx, from+1)
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(append(others, refused...), fleet.ChunkCards) {
		if err := k.followKnown(ctx, p, some, reached); err != nil {
			return 0, err
		}
	}
	return reached, nil
}

// followKnown applies cards that Redis may have already. One that has changed again is left to a later batch.
func (k *Keeper) followKnown(ctx context.Context, p *position, iccids []string, reached int64) error {
	rows, err := fleet.SelectThese(ctx, k.store.Pool, iccids)
	if err != nil {
		return err
	}
	var changes []*queue.Change
	for _, row := range rows {
		if row.Account == p.Account && row.Revision <= reached {
			changes = append(changes, &queue.Change{ICCID: row.ICCID, Edit: func(d *queue.Draft) { schedule.Follow(d, row) }})
		}
	}
	return p.queue.Update(ctx, p.head.Revision+1, changes)
}

// bury removes the cards that have left the account. Requests follow a card that
// has moved, and it stays until they have: a failure in between would lose them.
func (k *Keeper) bury(ctx context.Context, p *position, tombstones []fleet.Tombstone) error {
	type wants = [card.NumChecks]card.Want
	for handedOn := map[string]wants{}; len(tombstones) > 0; {
		orphans, changes := map[string]wants{}, make([]*queue.Change, len(tombstones))
		for i, tombstone := range tombstones {
			changes[i] = &queue.Change{ICCID: tombstone.ICCID, Edit: func(d *queue.Draft) {
				switch c := d.Card; {
				case c == nil || c.Revision >= tombstone.Revision:
				case c.Wants == handedOn[c.ICCID]:
					d.Card = nil
				default:
					orphans[c.ICCID] = c.Wants
				}
			}}
		}
		if err := p.queue.Update(ctx, p.head.Revision+1, changes); err != nil {
			return err
		}
		if _, err := k.schedule.Edit(ctx, slices.Collect(maps.Keys(orphans)), func(d *queue.Draft) {
			for check, want := range orphans[d.Card.ICCID] {
				d.Card.Wants[check].Adopt(want)
			}
		}); err != nil {
			return err
		}
		handedOn = orphans
		tombstones = slices.DeleteFunc(tombstones, func(t fleet.Tombstone) bool {
			_, stays := orphans[t.ICCID]
			return !stays
		})
	}
	return nil
}

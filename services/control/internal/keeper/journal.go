package keeper

import (
	"context"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

func (p *position) checkpointDue() bool {
	return p.CheckpointStartedAt.Valid || p.Now.Sub(p.CheckpointedAt) >= p.account.Rules.CheckpointInterval
}

// stepOutward stores the start of the journal, and the next part of a checkpoint if one is due.
func (k *Keeper) stepOutward(ctx context.Context, p *position) (next sequel, err error) {
	checkpoint := p.checkpointDue() && !p.foreign()
	if p.head.OldestResult.IsZero() && !checkpoint {
		return done, nil
	}
	var (
		scanned []*card.Card
		cursor  uint64
	)
	if checkpoint {
		if scanned, cursor, err = scanChecked(ctx, p); err != nil {
			return done, err
		}
	}
	results, err := p.queue.Results(ctx)
	if err != nil {
		return done, err
	}
	// A scanned value stored before an older one in the journal would hide that change.
	if next = againAfter(min(rest+time.Duration(len(results.Cards))*restPerResult, longestRest)); results.More {
		scanned, checkpoint, next = nil, false, again
	}
	if reports := append(results.Cards, scanned...); len(reports) > 0 { //nolint:gocritic // results.Cards is not used again.
		if err := k.store.StoreReports(ctx, p.Account, reports); err != nil {
			return done, err
		}
	}
	if err := p.queue.Trim(ctx, results); err != nil || !checkpoint {
		return next, err
	}
	_, err = k.store.Pool.Exec(ctx, `UPDATE tb_account_progress SET checkpoint_cursor = $2::bigint,
		checkpointed_at = CASE WHEN $2 = 0 THEN coalesce(checkpoint_started_at, $3) ELSE checkpointed_at END,
		checkpoint_started_at = CASE WHEN $2 <> 0 THEN coalesce(checkpoint_started_at, $3) END
		WHERE account = $1`, p.Account, int64(cursor), p.Now)
	return next, err
}

// scanChecked goes on with the checkpoint's pass over the cards, and gives those checked since the last.
func scanChecked(ctx context.Context, p *position) (cards []*card.Card, cursor uint64, err error) {
	// A task that was running then has written its start since.
	since := p.CheckpointedAt.Add(-p.account.Rules.TaskTime() - time.Minute)
	cursor = uint64(p.CheckpointCursor)
	for scans := 0; scans < 100 && len(cards) < fleet.ChunkCards; scans++ {
		entries, next, err := p.queue.Scan(ctx, cursor)
		if err != nil {
			return nil, 0, err
		}
		for _, entry := range entries {
			c, err := entry.Card()
			if err != nil {
				return nil, 0, err
			}
			if slices.ContainsFunc(c.Attempts[:], func(a card.Attempt) bool { return a.StartedAt.After(since) }) {
				// A command's progress has no time to order it by, so only the journal carries it.
				c.Command = card.Command{}
				cards = append(cards, c)
			}
		}
		if cursor = next; cursor == 0 {
			break
		}
	}
	return cards, cursor, nil
}

package keeper

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

// What may have been spent between two records is counted as spent when Redis loses its count.
const recordSpentEvery = 100 * time.Millisecond

// queuedWork is how long the requests that control leaves behind are taken to keep an account busy.
const queuedWork = 5 * time.Second

func hasQuota(a *catalog.Account) bool { return a.Rules.DailyQuota > 0 || a.Rules.MonthlyQuota > 0 }

// recordSpent copies the quotas' counts to PostgreSQL.
func (k *Keeper) recordSpent(ctx context.Context) error {
	accounts := slices.DeleteFunc(slices.Clone(k.catalog.Current().Accounts), func(a *catalog.Account) bool { return !hasQuota(a) })
	if len(accounts) == 0 {
		return nil
	}
	heads, err := k.heads(ctx, accounts)
	batch := &pgx.Batch{}
	for _, account := range accounts {
		switch head := heads[account.ID]; {
		case head == nil:
			// Without Redis there are no calls, so the time that it is away is not charged.
			batch.Queue("UPDATE tb_account_progress SET spent_at = greatest(spent_at, now() - $2::interval) WHERE account = $1 AND spent_at IS NOT NULL",
				account.ID, 2*recordSpentEvery)
		case !head.Verified:
			k.Nudge(account.ID)
		default:
			day, month := head.Ledger.Spent[0], head.Ledger.Spent[1]
			batch.Queue("UPDATE tb_account_progress SET spent_at = now(), day_start = $2, day_spent = $3, month_start = $4, month_spent = $5 WHERE account = $1",
				account.ID, day.Start, day.Count, month.Start, month.Count)
		}
	}
	return errors.Join(err, k.store.Pool.SendBatch(ctx, batch).Close())
}

// recount gives a Redis that may have lost the quotas' counts what they may have reached.
func (k *Keeper) recount(ctx context.Context, p *position) error {
	if !hasQuota(p.account) {
		return nil
	}
	var (
		spent [2]limiter.Spent
		at    pgtype.Timestamptz
	)
	if err := k.store.Pool.QueryRow(ctx, "SELECT spent_at, day_start, day_spent, month_start, month_spent FROM tb_account_progress WHERE account = $1", p.Account).
		Scan(&at, &spent[0].Start, &spent[0].Count, &spent[1].Start, &spent[1].Count); err != nil || !at.Valid {
		return err
	}
	rules := p.account.Rules
	for i, quota := range rules.Quotas(p.Now) {
		// Without control no request or command comes in, so for most of a long gap only routine polling has spent.
		from, count := card.Later(at.Time, quota.Start), spent[i].In(quota)
		gap := p.Now.Sub(from) + limiter.Reach
		routine := float64(max(quota.Routine-count, 0)) * gap.Seconds() / quota.End.Sub(from).Seconds()
		unrecorded := min(gap.Seconds()*rules.QPS, routine+queuedWork.Seconds()*rules.QPS)
		spent[i] = limiter.Spent{Start: quota.Start, Count: count + int64(math.Ceil(unrecorded))}
	}
	return limiter.Recount(ctx, p.queue.Account, spent)
}

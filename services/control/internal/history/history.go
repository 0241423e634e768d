// Package history keeps a day of each account's stats, so that charts need no Prometheus.
package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

const (
	// Every is the time between samples.
	Every     = 5 * time.Second
	keptFor   = 24 * time.Hour
	maxPoints = 240
)

// Recorder turns running totals into samples. Every replica has one, and the first to write a moment's sample wins.
type Recorder struct {
	Pool *pgxpool.Pool

	at     time.Time
	totals map[string]totals
}

type totals struct{ calls, errors, throttled int64 }

// Record stores what has happened since the last stats. An idle account costs no row.
func (r *Recorder) Record(ctx context.Context, stats *pb.PollingStats) error {
	now, since, previous := time.Now(), r.at, r.totals
	r.at, r.totals = now, map[string]totals{}
	batch := &pgx.Batch{}
	for _, account := range stats.GetAccounts() {
		calls := account.GetCalls()
		if calls == nil {
			continue // Redis is away.
		}
		var (
			current = totals{errors: calls.GetFailed() + calls.GetRefused(), throttled: calls.GetThrottled()}
			due     int64
			overdue float64
		)
		for _, lane := range account.GetLanes() {
			current.calls, due, overdue = current.calls+lane.GetCalls(), due+lane.GetDue(), max(overdue, lane.GetOverdueSeconds())
		}
		r.totals[account.GetAccount()] = current
		before, known := previous[account.GetAccount()]
		if !known || current == before && due == 0 {
			continue
		}
		rate := func(after, before int64) float64 { return float64(max(after-before, 0)) / now.Sub(since).Seconds() }
		batch.Queue("INSERT INTO tb_account_sample VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
			account.GetAccount(), since.Truncate(Every), rate(current.calls, before.calls), rate(current.errors, before.errors),
			rate(current.throttled, before.throttled), due, overdue)
	}
	batch.Queue("DELETE FROM tb_account_sample WHERE at < $1", now.Add(-keptFor))
	return r.Pool.SendBatch(ctx, batch).Close()
}

// Read gives an account's history over a window.
func Read(ctx context.Context, q db.Querier, account string, window time.Duration) (*pb.PollingHistory, error) {
	step := roundUp(window/maxPoints, Every)
	// The newest sample that is sure to be there began two intervals ago.
	end := time.Now().Add(-2 * Every).Truncate(Every).Add(Every)
	start := end.Add(-roundUp(window, step))
	steps, err := db.Rows[struct {
		Index                             int
		Calls, Errors, Throttled, Overdue float64
		Due                               int64
	}](ctx, q, `SELECT floor(extract(epoch FROM at - $2) / $4)::int, sum(calls), sum(errors), sum(throttled), max(overdue_seconds), max(due)
		FROM tb_account_sample WHERE account = $1 AND at >= $2 AND at < $3 GROUP BY 1`, account, start, end, int(step.Seconds()))
	history := &pb.PollingHistory{StepSeconds: int32(step.Seconds())}
	for at := start; at.Before(end); at = at.Add(step) {
		history.Points = append(history.Points, &pb.PollingHistory_Point{At: card.Timestamp(at)})
	}
	samples := float64(step / Every)
	for _, s := range steps {
		p := history.Points[s.Index]
		p.CallsPerSecond, p.ErrorsPerSecond, p.ThrottledPerSecond = s.Calls/samples, s.Errors/samples, s.Throttled/samples
		p.Due, p.OverdueSeconds = s.Due, s.Overdue
	}
	return history, err
}

func roundUp(d, unit time.Duration) time.Duration { return (d + unit - 1).Truncate(unit) }

// Run samples at the middle of each interval, so that none is missed or taken twice, until ctx ends.
func (r *Recorder) Run(ctx context.Context, trouble *daemon.Trouble, sample func(context.Context) (*pb.PollingStats, error)) {
	for daemon.Sleep(ctx, time.Until(time.Now().Add(Every/2).Truncate(Every).Add(Every/2))) {
		stats, err := sample(ctx)
		if err == nil {
			err = r.Record(ctx, stats)
		}
		trouble.Note(ctx, err)
	}
}

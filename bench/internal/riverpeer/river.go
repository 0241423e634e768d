// Package riverpeer polls with River: each card is a job that snoozes for ever.
package riverpeer

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/peer"
)

const insertBatch = 10_000

type args struct {
	ICCID string `json:"iccid"`
	Once  bool   `json:"once,omitempty"`
}

func (args) Kind() string { return "check" }

type queue struct {
	driver   *riverpgxv5.Driver
	inserter *river.Client[pgx.Tx]
	tuning   peer.Tuning
}

// Open connects to PostgreSQL.
func Open(ctx context.Context, order peer.Order) (peer.Queue, error) {
	config, err := pgxpool.ParseConfig(order.PostgresURL)
	if err != nil {
		return nil, err
	}
	config.MaxConns = 50
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	q := &queue{driver: riverpgxv5.New(pool), tuning: order.Tuning}
	// An inserter notifies workers at most once in a cooldown.
	q.inserter, err = river.NewClient(q.driver, &river.Config{FetchCooldown: river.FetchCooldownMin})
	return q, err
}

func (q *queue) Load(ctx context.Context, cards int) error {
	migrator, err := rivermigrate.New(q.driver, nil)
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	for first := 0; first < cards && err == nil; first += insertBatch {
		jobs := make([]river.InsertManyParams, min(insertBatch, cards-first))
		for i := range jobs {
			jobs[i].Args = args{ICCID: fleet.ICCID(first + i)}
		}
		_, err = q.inserter.InsertManyFast(ctx, jobs)
	}
	return err
}

func (q *queue) Request(ctx context.Context, iccid string) error {
	_, err := q.inserter.Insert(ctx, args{ICCID: iccid, Once: true}, nil)
	return err
}

func (q *queue) Work(ctx context.Context, check peer.Check) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[args]) error {
		if err := check(ctx, job.Args.ICCID); err != nil || job.Args.Once {
			return err
		}
		return river.JobSnooze(peer.Interval)
	}))
	client, err := river.NewClient(q.driver, &river.Config{
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: q.tuning.Workers}},
		FetchCooldown:     q.tuning.Pause,
		FetchPollInterval: q.tuning.Pause * 5 / 2,
	})
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	if err := client.Start(lasting); err != nil {
		return err
	}
	<-ctx.Done()
	return client.Stop(lasting)
}

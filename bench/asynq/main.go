// Command asynq polls with Asynq: a sorted set holds the due times, a loop
// enqueues the cards that are due, and each handler puts its card back.
//
// It is a module of its own, outside go.work, so that nothing else needs Asynq.
package main

import (
	"context"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/peer"
)

func main() { peer.Main(open) }

const (
	dueKey          = "due"
	routine, single = "routine", "single"
	// Asynq has no bulk enqueue, so several goroutines share the work.
	enqueuers = 16
	popBatch  = 500
	// Enqueueing further ahead of the workers would only take time from them.
	mostQueued = 5000
)

var popDue = redis.NewScript(`
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[2])
if #due > 0 then redis.call('ZREMRANGEBYRANK', KEYS[1], 0, #due - 1) end
return due`)

type queue struct {
	redis  *redis.Client
	client *asynq.Client
	tuning peer.Tuning
}

func open(_ context.Context, order peer.Order) (peer.Queue, error) {
	options, err := redis.ParseURL(order.RedisURL)
	if err != nil {
		return nil, err
	}
	options.PoolSize = order.Workers + enqueuers + 10
	rdb := redis.NewClient(options)
	return &queue{rdb, asynq.NewClientFromRedisClient(rdb), order.Tuning}, nil
}

func (q *queue) Load(ctx context.Context, cards int) (err error) {
	now := float64(time.Now().UnixMilli())
	for first := 0; first < cards && err == nil; first += popBatch {
		members := make([]redis.Z, min(popBatch, cards-first))
		for i := range members {
			members[i] = redis.Z{Score: now, Member: fleet.ICCID(first + i)}
		}
		err = q.redis.ZAdd(ctx, dueKey, members...).Err()
	}
	return err
}

func (q *queue) Request(ctx context.Context, iccid string) error {
	_, err := q.client.EnqueueContext(ctx, asynq.NewTask(single, []byte(iccid)))
	return err
}

func (q *queue) Work(ctx context.Context, check peer.Check) error {
	server := asynq.NewServerFromRedisClient(q.redis, asynq.Config{
		Concurrency: q.tuning.Workers, TaskCheckInterval: q.tuning.Pause, LogLevel: asynq.WarnLevel,
	})
	if err := server.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		iccid := string(task.Payload())
		if err := check(ctx, iccid); err != nil || task.Type() == single {
			return err
		}
		return q.redis.ZAdd(ctx, dueKey, redis.Z{Score: float64(time.Now().Add(peer.Interval).UnixMilli()), Member: iccid}).Err()
	})); err != nil {
		return err
	}
	defer server.Shutdown()
	for ctx.Err() == nil {
		enqueued, err := q.enqueueDue(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		if enqueued == 0 {
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

func (q *queue) enqueueDue(ctx context.Context) (int, error) {
	if queued, err := q.redis.LLen(ctx, "asynq:{default}:pending").Result(); err != nil || queued > mostQueued {
		return 0, err
	}
	due, err := popDue.Run(ctx, q.redis, []string{dueKey}, time.Now().UnixMilli(), popBatch).StringSlice()
	if err != nil {
		return 0, err
	}
	var all errgroup.Group
	all.SetLimit(enqueuers)
	for _, iccid := range due {
		all.Go(func() error {
			_, err := q.client.EnqueueContext(ctx, asynq.NewTask(routine, []byte(iccid)))
			return err
		})
	}
	return len(due), all.Wait()
}

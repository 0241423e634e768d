package keyspace

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Role is a kind of process that beats once a second to show that it is alive.
type Role string

// The roles.
const (
	Dispatchers Role = "sp:dispatchers"
	Executors   Role = "sp:executors"
)

const (
	// SchedulerHeartbeat exists while any dispatcher is alive.
	SchedulerHeartbeat = "polling:scheduler:heartbeat"
	presenceTTL        = 3 * time.Second
)

// Process is one that is alive.
type Process struct {
	ID     string
	BeatAt time.Time
}

// Beat says that a process is alive.
func (r Role) Beat(ctx context.Context, rdb redis.UniversalClient, id string) error {
	return beat.Run(ctx, rdb, []string{string(r)}, presenceTTL.Milliseconds(), id).Err()
}

// Leave says that a process takes no more work.
func (r Role) Leave(ctx context.Context, rdb redis.UniversalClient, id string) error {
	return rdb.ZRem(ctx, string(r), id).Err()
}

// Alive lists the processes that have beaten lately.
func (r Role) Alive(ctx context.Context, rdb redis.UniversalClient) ([]Process, error) {
	items, err := beat.Run(ctx, rdb, []string{string(r)}, presenceTTL.Milliseconds()).Slice()
	var alive []Process
	for reply := (&Reply{items}); reply.Len() > 0; {
		alive = append(alive, Process{ID: reply.Text(), BeatAt: time.UnixMilli(reply.Int())})
	}
	return alive, err
}

var beat = redis.NewScript(`#!lua flags=allow-oom
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if ARGV[2] then redis.call('ZADD', KEYS[1], now, ARGV[2]) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[1])
return redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')`)

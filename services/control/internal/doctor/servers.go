package doctor

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/keyspace"
)

func (e *exam) postgres(ctx context.Context) (works bool) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var (
		version          string
		standby, durable bool
	)
	err := e.Pool.QueryRow(ctx, `SELECT current_setting('server_version'), pg_is_in_recovery(),
		current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'`).Scan(&version, &standby, &durable)
	switch {
	case err != nil:
		e.fail("postgres", "Start PostgreSQL, or correct SIMPOLL_POSTGRES_URL. Polling goes on meanwhile, and its results wait in Redis.",
			"control cannot reach it: %v", err)
		return false
	case standby:
		e.fail("postgres", "Point SIMPOLL_POSTGRES_URL at the primary.", "version %s is a standby, and takes no writes", version)
	case !durable:
		e.warn("postgres", "Turn both on.", "fsync or synchronous_commit is off, so a crash can lose commands that were acknowledged")
	default:
		e.ok("postgres", "version %s", version)
	}
	e.clock("postgres.clock", func() (now time.Time, err error) {
		err = e.Pool.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&now)
		return now, err
	})
	return true
}

// clock compares a server's with control's, and gives the quickest round trip.
func (e *exam) clock(subject string, read func() (time.Time, error)) (roundTrip time.Duration) {
	var skew time.Duration
	for i := range 5 {
		sent := time.Now()
		theirs, err := read()
		if err != nil {
			e.unexamined(subject, err)
			return 0
		}
		if took := time.Since(sent); i == 0 || took < roundTrip {
			roundTrip, skew = took, max(theirs.Sub(sent.Add(took/2)).Abs()-took/2, 0)
		}
	}
	const advice = "Run NTP on every machine. Deadlines, read times and billing cycles are compared across them."
	switch skew = skew.Round(time.Millisecond); {
	case skew > time.Minute:
		e.fail(subject, advice, "differs from control's by %v", skew)
	case skew > time.Second:
		e.warn(subject, advice, "differs from control's by %v", skew)
	default:
		e.ok(subject, "differs from control's by %v", skew)
	}
	return roundTrip
}

// redis gives the round trip to the furthest master.
func (e *exam) redis(ctx context.Context) (roundTrip time.Duration, works bool) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := keyspace.EachMaster(ctx, e.Redis, func(ctx context.Context, node redis.UniversalClient) error {
		info := redis.NewInfoCmd(ctx, "info")
		if err := node.Process(ctx, info); err != nil {
			return err
		}
		own := &exam{}
		took := own.redisNode(ctx, node, info)
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, finding := range own.findings {
			if member, ok := node.(*redis.Client); ok && node != e.Redis {
				finding.Message = member.Options().Addr + ": " + finding.GetMessage()
			}
		}
		e.findings, roundTrip = append(e.findings, own.findings...), max(roundTrip, took)
		return nil
	})
	if err != nil {
		e.fail("redis", "Start Redis, or correct SIMPOLL_REDIS_URL. No carrier is called without it. An empty one is filled from PostgreSQL.",
			"control cannot reach it: %v", err)
	}
	return roundTrip, err == nil
}

func (e *exam) redisNode(ctx context.Context, node redis.UniversalClient, info *redis.InfoCmd) (roundTrip time.Duration) {
	version := info.Item("Server", "redis_version")
	major, _, _ := strings.Cut(version, ".")
	switch n, _ := strconv.Atoi(major); {
	case n < 7:
		e.fail("redis", "Upgrade to Redis 7 or later.", "version %s cannot run simpoll's scripts", version)
	case info.Item("Replication", "role") != "master":
		e.fail("redis", "Point SIMPOLL_REDIS_URL at the master.", "version %s is a replica, and takes no writes", version)
	default:
		e.ok("redis", "version %s", version)
	}

	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
		e.fail("redis.eviction", "Set maxmemory-policy to noeviction. The services wait until it is.", "maxmemory-policy is %s, which may evict the schedule", policy)
	} else {
		e.ok("redis.eviction", "maxmemory-policy is noeviction")
	}

	switch {
	case info.Item("Persistence", "rdb_last_bgsave_status") == "err" || info.Item("Persistence", "aof_last_write_status") == "err":
		e.fail("redis.persistence", "Free space on its disk, and see its log.", "its last write to disk failed, so it may refuse writes")
	case info.Item("Persistence", "aof_enabled") != "1":
		e.warn("redis.persistence", "Set appendonly to yes, or accept that loss: cards and commands come back from PostgreSQL either way.",
			"appendonly is off, so a restart loses pending requests and results not yet stored")
	default:
		e.ok("redis.persistence", "appendonly is on")
	}

	e.redisMemory(info)
	return e.clock("redis.clock", func() (time.Time, error) { return node.Time(ctx).Result() })
}

func (e *exam) redisMemory(info *redis.InfoCmd) {
	const subject, advice = "redis.memory", "Raise maxmemory. A full Redis loses nothing, but takes no new work."
	used, _ := strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
	most, _ := strconv.ParseFloat(info.Item("Memory", "maxmemory"), 64)
	usage := units.BytesSize(used) + " used of " + units.BytesSize(most)
	switch {
	case most == 0:
		e.ok(subject, "%s used, with no maxmemory", units.BytesSize(used))
	case used > 0.98*most:
		e.fail(subject, advice, "%s", usage)
	case used > 0.8*most:
		e.warn(subject, advice, "%s", usage)
	default:
		e.ok(subject, "%s", usage)
	}
}

func (e *exam) heartbeats(ctx context.Context) {
	for _, kind := range []struct {
		role keyspace.Role
		name string
	}{{keyspace.Dispatchers, "dispatcher"}, {keyspace.Executors, "executor"}} {
		switch alive, err := kind.role.Alive(ctx, e.Redis); {
		case err != nil:
			e.unexamined(kind.name+"s", err)
		case len(alive) == 0:
			e.fail(kind.name+"s", "Start simpoll-"+kind.name+". If one is running, see its /readyz and its log: it needs this Redis, control and the service token.",
				"none has a heartbeat, so nothing is polled")
		default:
			e.ok(kind.name+"s", "%d alive", len(alive))
		}
	}
}

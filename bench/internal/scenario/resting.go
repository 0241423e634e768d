package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/role"
	"github.com/simpoll/simpoll/libs/simulator"
)

// load weighs a fleet in Redis, and then times its loading after a flush.
func load(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("%s cards with five checks and every value: their size in Redis, and loading them", count(r.Cards))
	c, err := startCarrier(ctx, simulator.Options{})
	if err != nil {
		return err
	}
	s, err := r.install(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	empty, emptyErr := r.redisBytes(ctx)
	day := new(int32(secondsADay))
	addErr := s.Add(ctx, lab.Group{Account: c.account("resting", 100), Accounts: busyAccounts, Cards: r.Cards, AllValues: true, Config: &pb.PollingConfig{
		CardStatusCheckInterval: day, CarddataCheckInterval: day, RealnameCheckInterval: day, PackageCheckInterval: day, ProtectCheckInterval: day,
	}})
	full, fullErr := r.redisBytes(ctx)
	var tableBytes float64
	tableErr := r.lab.DB.QueryRow(ctx, "SELECT pg_total_relation_size('tb_iot_card')").Scan(&tableBytes)
	if err := errors.Join(emptyErr, addErr, fullErr, tableErr); err != nil {
		return err
	}
	var ours float64
	if err := r.profiled(ctx, s, "simpoll", r.Window, func() (err error) {
		ours, err = r.timeLoad(ctx, "simpoll", s.Pids(), func() error { return s.AwaitLoaded(ctx) })
		return err
	}); err != nil {
		return err
	}
	r.note("simpoll's time includes up to a second in which it notices the flush.")
	s.Close()
	r.Judge("Redis bytes a card", r.Record("Redis", "B a card", (full-empty)/float64(r.Cards)), " B", report.AtMost(300), report.AtMost(200))
	r.Record("PostgreSQL, with indexes", "B a card", tableBytes/float64(r.Cards))

	writes, err := writesOf(ctx, r.lab.Redis)
	if err := errors.Join(err, r.lab.RenewRedis(ctx)); err != nil {
		return err
	}
	bare, err := r.timeLoad(ctx, "bare pipelined writes", r.lab.Pids(), func() error { return pipeline(ctx, r.lab.Redis, writes) })
	if err != nil {
		return err
	}
	r.Judge("Loading "+count(r.Cards)+" cards, against bare writes", ours/bare, "×", report.AtLeast(1.0/3), report.AtLeast(0.5))
	return nil
}

func (r *run) redisBytes(ctx context.Context) (float64, error) {
	info := r.lab.Redis.InfoMap(ctx, "memory")
	used, usedErr := strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
	buffered, bufferedErr := strconv.ParseFloat(info.Item("Memory", "mem_not_counted_for_evict"), 64)
	return used - buffered, errors.Join(info.Err(), usedErr, bufferedErr)
}

// timeLoad empties Redis, and records how fast the fleet comes back.
func (r *run) timeLoad(ctx context.Context, name string, pids lab.Pids, load func() error) (float64, error) {
	m := report.Measure{Name: name, Unit: "cards/s"}
	for range r.Repeats {
		if err := r.lab.EmptyRedis(ctx); err != nil {
			return 0, err
		}
		cpu, began := pids.CPU(), time.Now()
		if err := load(); err != nil {
			return 0, err
		}
		m.Samples, m.CPU = append(m.Samples, float64(r.Cards)/time.Since(began).Seconds()), pids.Since(cpu, float64(r.Cards)/1e6)
	}
	return r.Add(m), nil
}

// writesOf gives the commands that would write Redis's hashes and sorted sets again, whatever their layout.
func writesOf(ctx context.Context, rdb *redis.Client) (writes [][]any, err error) {
	const itemsACommand = 2000
	keys, err := rdb.Keys(ctx, "*").Result()
	for _, key := range keys {
		var (
			command string
			items   []any
		)
		switch rdb.Type(ctx, key).Val() {
		case "hash":
			fields, readErr := rdb.HGetAll(ctx, key).Result()
			command, err = "HSET", errors.Join(err, readErr)
			for field, value := range fields {
				items = append(items, field, value)
			}
		case "zset":
			members, readErr := rdb.ZRangeWithScores(ctx, key, 0, -1).Result()
			command, err = "ZADD", errors.Join(err, readErr)
			// The feed writes cards in the order of their import, not of their scores.
			slices.SortFunc(members, func(a, b redis.Z) int { return strings.Compare(a.Member.(string), b.Member.(string)) })
			for _, z := range members {
				items = append(items, int64(z.Score), z.Member)
			}
		}
		for some := range slices.Chunk(items, itemsACommand) {
			writes = append(writes, append([]any{command, key}, some...))
		}
	}
	return writes, err
}

func pipeline(ctx context.Context, rdb *redis.Client, writes [][]any) error {
	for some := range slices.Chunk(writes, 100) {
		pipe := rdb.Pipeline()
		for _, write := range some {
			pipe.Do(ctx, write...)
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

func idle(ctx context.Context, r *run) error {
	const cardsEach = 100
	accounts := min(r.Cards/cardsEach, 1000)
	r.Title = fmt.Sprintf("CPU time of %s accounts with nothing due", count(accounts))
	s, err := r.install(ctx, lab.Group{Account: instantAccount("idle", 100), Accounts: accounts, Cards: accounts * cardsEach, Config: usageEvery(secondsADay)})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := lab.Sleep(ctx, r.Warmup); err != nil {
		return err
	}
	pids := s.Pids()
	before, began := pids.CPU(), time.Now()
	if err := r.profiled(ctx, s, "simpoll", r.span(), func() error { return lab.Sleep(ctx, r.span()) }); err != nil {
		return err
	}
	percent := pids.Since(before, time.Since(began).Seconds()/100)
	if len(percent) == 0 {
		return errors.New("CPU times need /proc")
	}
	delete(percent, lab.Benchmark)
	for _, process := range slices.Sorted(maps.Keys(percent)) {
		r.Record(process, "% of a core", percent[process])
	}
	services := percent[role.Control] + percent[role.Dispatcher] + percent[role.Executor]
	r.Judge("The services' share of a core, "+count(accounts)+" accounts", services, "%", report.AtMost(10), report.AtMost(2))
	return nil
}

package scenario

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
)

// A job is work on many cards. It is timed until Redis shows all of it.
type job struct {
	name  string
	cards int
	run   func(context.Context) error
}

func (r *run) bulkJobs(s *lab.Simpoll, cards int) []job {
	imported := cards / 5
	// newCards gives each import numbers of its own, past those of the fleet.
	newCards := func(nth int) (inputs []*pb.CardInput) {
		for i := range imported {
			n := cards + backlogCards + nth*imported + i
			inputs = append(inputs, &pb.CardInput{Iccid: fleet.ICCID(n), Account: "wide", Msisdn: new(fleet.MSISDN(n))})
		}
		return inputs
	}
	file := func(nth int) []byte {
		text := []byte("iccid,msisdn,account\n")
		for _, c := range newCards(nth) {
			text = fmt.Appendf(text, "%s,%s,%s\n", c.GetIccid(), c.GetMsisdn(), c.GetAccount())
		}
		return text
	}
	loaded := func(ctx context.Context, err error) error {
		if err != nil {
			return err
		}
		return s.AwaitLoaded(ctx)
	}
	return []job{
		{"upsert " + count(imported) + " over gRPC", imported, func(ctx context.Context) error {
			for some := range slices.Chunk(newCards(0), 10_000) {
				if _, err := s.BatchUpsertCards(ctx, &pb.BatchUpsertCardsRequest{Cards: some}); err != nil {
					return err
				}
			}
			return s.AwaitLoaded(ctx)
		}},
		{"import " + count(imported) + " over REST", imported, func(ctx context.Context) error {
			_, err := lab.Request(ctx, http.MethodPost, s.URL+"/v1/iot-cards:import", file(1))
			return loaded(ctx, err)
		}},
		{"import " + count(imported) + " with the CLI", imported, func(ctx context.Context) error {
			path := filepath.Join(r.lab.Dir, "cards.csv")
			writeErr := os.WriteFile(path, file(2), 0o600)
			_, err := s.CLI("cards", "import", path).Run(ctx)
			return loaded(ctx, errors.Join(writeErr, err))
		}},
		{"re-plan the fleet", cards, func(ctx context.Context) error {
			config := usageEvery(secondsADay / 2)
			config.Name, config.Account, config.Priority = new("sooner"), new("wide"), new(int32(1))
			_, err := s.CreatePollingConfig(ctx, config)
			return loaded(ctx, err)
		}},
		{"delete the account", cards, func(ctx context.Context) error {
			if _, err := s.DeleteCarrierAccount(ctx, &pb.DeleteCarrierAccountRequest{Id: "wide", Force: true}); err != nil {
				return err
			}
			return s.AwaitPurged(ctx, "wide")
		}},
	}
}

// timeJob records a job's time, its longest Redis command and another account's rate meanwhile.
func (r *run) timeJob(ctx context.Context, s *lab.Simpoll, j job, cards int, bystander carrier) error {
	const (
		// A lower threshold would overflow the log during a large re-plan.
		slowMicroseconds, keptCommands = "4000", 100_000
		// A rate needs some seconds of calls.
		shortestWatch = 2 * time.Second
	)
	name, rdb := fmt.Sprintf("%s, %s cards", j.name, count(cards)), r.lab.Redis
	if err := errors.Join(rdb.ConfigSet(ctx, "slowlog-log-slower-than", slowMicroseconds).Err(),
		rdb.ConfigSet(ctx, "slowlog-max-len", fmt.Sprint(keptCommands)).Err(), rdb.SlowLogReset(ctx).Err()); err != nil {
		return err
	}
	pids := s.Pids()
	cpu, began := pids.CPU(), time.Now()
	if err := j.run(ctx); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r.Add(report.Measure{Name: name, Unit: "s", Samples: []float64{time.Since(began).Seconds()}, CPU: pids.Since(cpu, float64(j.cards)/1e6)})
	sleepErr := lab.Sleep(ctx, shortestWatch-time.Since(began))
	used := 100 * callsPerSecond(bystander.Record().Since(began)) / bystanderQPS
	slow, err := rdb.SlowLogGet(ctx, keptCommands).Result()
	if err := errors.Join(sleepErr, err, rdb.ConfigSet(ctx, "slowlog-log-slower-than", "10000").Err(), rdb.SlowLogReset(ctx).Err()); err != nil {
		return err
	}
	if len(slow) == keptCommands {
		return fmt.Errorf("%s: Redis's slow log overflowed", name)
	}
	var (
		longest time.Duration
		tooLong float64
	)
	for _, command := range slow {
		if longest = max(longest, command.Duration); command.Duration > 10*time.Millisecond {
			tooLong++
		}
	}
	r.Record(name+": longest Redis command, if over "+slowMicroseconds+" µs", "ms of Redis", milliseconds(longest))
	if tooLong > 0 {
		r.note("%s: %.0f of the %s commands that took over %s µs took over 10 ms.", name, tooLong, count(len(slow)), slowMicroseconds)
	}
	r.Record(name+": another account", "% of its quota", used)
	if cards == r.Cards {
		r.Judge("Longest Redis command: "+j.name, milliseconds(longest), " ms", report.AtMost(10))
		r.Judge("Another account's quota used: "+j.name, used, "%", report.AtLeast(95))
	}
	return nil
}

const bystanderQPS = 100

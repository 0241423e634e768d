package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/libs/simulator"
)

// quota runs its three accounts side by side.
func quota(ctx context.Context, r *run) (err error) {
	limits := []float64{5, 100, 1000}
	carriers, groups := make([]carrier, len(limits)), make([]lab.Group, len(limits))
	for i, qps := range limits {
		if carriers[i], groups[i], err = backlogged(ctx, fmt.Sprint("qps-", qps), qps); err != nil {
			return err
		}
	}
	s, err := r.install(ctx, groups...)
	if err != nil {
		return err
	}
	defer s.Close()
	running := 1
	for _, executors := range []int{1, 4} {
		for ; running < executors; running++ {
			if err := s.AddExecutor(ctx); err != nil {
				return err
			}
		}
		var all errgroup.Group
		records := make([]simulator.Record, len(limits))
		for i, c := range carriers {
			all.Go(func() (err error) {
				records[i], err = r.watch(ctx, c)
				return err
			})
		}
		if err := all.Wait(); err != nil {
			return err
		}
		for i, qps := range limits {
			r.judgeQuota(fmt.Sprintf("qps %s, executors: %d", report.Number(qps), executors), qps, records[i])
		}
	}
	return nil
}

// distant needs 500 calls under way, where the ceiling needs few.
func distant(ctx context.Context, r *run) error {
	const qps = 5000
	c, group, err := backlogged(ctx, "distant", qps)
	if err != nil {
		return err
	}
	c.Adjust(func(b *simulator.Behaviour) { b.Latency = 100 * time.Millisecond })
	s, err := r.install(ctx, group)
	if err != nil {
		return err
	}
	defer s.Close()
	record, err := r.watch(ctx, c)
	if err == nil {
		r.judgeQuota("qps 5,000 at 100 ms", qps, record)
	}
	return err
}

func (r *run) judgeQuota(setting string, qps float64, record simulator.Record) {
	used := r.Record("simpoll, "+setting, "% of the quota", 100*callsPerSecond(record)/qps)
	r.Judge("Quota used, "+setting, used, "%", report.AtLeast(95), report.AtLeast(96))
	rate := record.Rate()
	if rate.Skipped > 0 {
		r.note("%s: %d of %d sliding seconds touch a stall of the simulator, and are not judged.", setting, rate.Skipped, rate.Skipped+rate.Judged)
	}
	if rate.Judged > 0 {
		r.Judge("Most calls in a second, "+setting, float64(rate.Most), "", report.AtMost(qps))
	}
}

func batching(ctx context.Context, r *run) error {
	c, group, err := backlogged(ctx, "batches", 100)
	if err != nil {
		return err
	}
	group.Account.BatchSize, group.Cards, group.AllValues = new(int32(50)), 2*backlogCards, true
	group.Config = &pb.PollingConfig{
		CardStatusCheckInterval: new(int32(2)), CarddataCheckInterval: new(int32(5)),
		RealnameCheckInterval: new(int32(13)), PackageCheckInterval: new(int32(29)),
	}
	s, err := r.install(ctx, group)
	if err != nil {
		return err
	}
	defer s.Close()
	record, err := r.watch(ctx, c)
	if err != nil {
		return err
	}
	var checks int
	for _, call := range record.With(simulator.Answered).Calls {
		checks += len(call.ICCIDs) - len(call.Failed)
	}
	perCall := r.Record("simpoll", "checks a call", float64(checks)/float64(len(record.Calls)))
	r.Judge("Fresh checks a call, of 50", perCall, "", report.AtLeast(45), report.AtLeast(49))
	return nil
}

func isolation(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("A healthy account at qps 100, beside one that hangs and one with %s cards due", count(r.Cards))
	c, healthy, healthyErr := backlogged(ctx, "healthy", 100)
	hanging, hangs, hangsErr := backlogged(ctx, "hangs", 100)
	_, huge, hugeErr := backlogged(ctx, "huge", 1000)
	if err := errors.Join(healthyErr, hangsErr, hugeErr); err != nil {
		return err
	}
	hanging.Adjust(func(b *simulator.Behaviour) { b.Hang = true })
	huge.Cards, huge.Account.Paused, hangs.Account.Paused = r.Cards, new(true), new(true)
	s, err := r.install(ctx, healthy, hangs, huge)
	if err != nil {
		return err
	}
	defer s.Close()
	alone, err := r.watch(ctx, c)
	if err = errors.Join(err, s.Pause(ctx, false, "hangs", "huge")); err != nil {
		return err
	}
	beside, err := r.watch(ctx, c)
	if err != nil {
		return err
	}
	rate := r.Record("simpoll, alone", "calls/s", callsPerSecond(alone))
	kept := r.Record("simpoll, beside them", "calls/s", callsPerSecond(beside)) / rate
	r.Judge("Rate against its rate alone", 100*kept, "%", report.AtLeast(95), report.AtLeast(99))
	r.note("The account with cards due has a qps of 1,000. The carrier that hangs had %d calls.", hanging.TotalCalls())
	return nil
}

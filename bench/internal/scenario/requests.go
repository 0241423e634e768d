package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/peer"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/tally"
	"github.com/simpoll/simpoll/libs/simulator"
)

const secondsADay = 86400

// requester asks for a card's usage, and fails unless the request is kept.
func requester(s *lab.Simpoll) peer.Check {
	return func(ctx context.Context, iccid string) error {
		reply, err := s.RequestCheck(ctx, &pb.RequestCheckRequest{
			Scene: "manual", Iccids: []string{iccid}, Checks: []pb.CheckType{pb.CheckType_CHECK_TYPE_CARDDATA},
		})
		if err != nil {
			return err
		}
		if outcome := reply.GetResults()[0].GetOutcome(); outcome != pb.CheckOutcome_CHECK_OUTCOME_QUEUED && outcome != pb.CheckOutcome_CHECK_OUTCOME_MERGED {
			return fmt.Errorf("a request for %s was answered %s", iccid, outcome)
		}
		return nil
	}
}

func priority(ctx context.Context, r *run) error {
	const gap = 50 * time.Millisecond
	r.Title = fmt.Sprintf("Routine calls that go out between a request and its call: %s cards due, qps 100", count(r.Cards))
	c, group, err := backlogged(ctx, "behind", 100)
	if err != nil {
		return err
	}
	group.Cards = r.Cards
	s, err := r.install(ctx, group)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := r.warm(ctx, c.calls); err != nil {
		return err
	}
	asked, err := peer.RequestEach(ctx, min(int(r.span()/gap), r.Cards), gap, requester(s))
	if err != nil {
		return err
	}
	var passed []float64
	if err := lab.Await(ctx, "every request's call", time.Minute, func() (bool, error) {
		passed = routineCallsBetween(asked, c.Record().Calls)
		return len(passed) == len(asked), nil
	}); err != nil {
		return err
	}
	r.Judge("Routine calls before a request's, p99", r.recordTail("simpoll", "calls", passed), "", report.AtMost(15), report.AtMost(5))
	return nil
}

// routineCallsBetween counts, for each request that has had its call, the calls in between that served no request.
func routineCallsBetween(asked tally.Times, calls []simulator.Call) (counts []float64) {
	var (
		routine []time.Time
		served  = map[string]bool{}
	)
	for _, call := range calls {
		iccid := call.ICCIDs[0]
		at, requested := asked[iccid]
		if !requested || served[iccid] || call.Start.Before(at) {
			routine = append(routine, call.Start)
			continue
		}
		earlier, _ := slices.BinarySearchFunc(routine, at, time.Time.Compare)
		served[iccid], counts = true, append(counts, float64(len(routine)-earlier))
	}
	return counts
}

// recordTail records the p50 and p99 of some samples, and gives the p99.
func (r *run) recordTail(name, unit string, samples []float64) float64 {
	r.Record(name+", p50", unit, report.Percentile(samples, 50))
	return r.Record(name+", p99", unit, report.Percentile(samples, 99))
}

func latency(ctx context.Context, r *run) error {
	requests := int(r.span() / peer.RequestGap)
	ours, err := r.simpollLatency(ctx, requests)
	if err != nil {
		return err
	}
	for _, p := range r.peers {
		theirs, err := r.peerLatency(ctx, p, requests)
		if err != nil {
			return err
		}
		aim := map[string]report.Target{river: report.AtMost(0.5)}[p.Name]
		r.Judge("p99 against "+p.Name, ours/theirs, "×", report.AtMost(1), aim)
		r.note("%s ran with %s, and its jobs were enqueued by another process.", p.Name, p.quickest)
	}
	return nil
}

const timeCalls = tally.TimeVariable + "=true"

func (r *run) simpollLatency(ctx context.Context, requests int) (float64, error) {
	s, err := r.lab.Install(ctx, timeCalls)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	if err := s.Add(ctx, lab.Group{Account: instantAccount("idle", 1000), Cards: requests, Config: usageEvery(secondsADay)}); err != nil {
		return 0, err
	}
	return r.delays(ctx, "simpoll", s.Executor(), func() (tally.Times, error) {
		return peer.RequestEach(ctx, requests, peer.RequestGap, requester(s))
	})
}

func (r *run) peerLatency(ctx context.Context, p Peer, requests int) (float64, error) {
	order := r.order()
	order.Cards, order.Tuning = 0, p.quickest
	if err := r.lab.Empty(ctx); err != nil {
		return 0, err
	}
	if _, err := p.to(peer.Load, order).Run(ctx); err != nil {
		return 0, err
	}
	worker, err := p.to(peer.Work, order).With(timeCalls).Start(ctx)
	if err != nil {
		return 0, err
	}
	defer worker.Stop()
	order.Cards = requests
	return r.delays(ctx, p.Name, worker, func() (asked tally.Times, err error) {
		printed, err := p.to(peer.Request, order).Run(ctx)
		if err == nil {
			err = json.Unmarshal(printed, &asked)
		}
		return asked, err
	})
}

// delays records the times from some requests to their calls in a worker, and gives the p99.
func (r *run) delays(ctx context.Context, name string, worker *lab.Process, request func() (tally.Times, error)) (float64, error) {
	if err := lab.Sleep(ctx, r.Warmup); err != nil {
		return 0, err
	}
	asked, err := request()
	if err != nil {
		return 0, err
	}
	var called tally.Times
	if err := lab.Await(ctx, "every request's call", time.Minute, func() (_ bool, err error) {
		called, err = worker.Times(ctx)
		return len(called) == len(asked), err
	}); err != nil {
		return 0, err
	}
	var delays []float64
	for iccid, at := range asked {
		delays = append(delays, milliseconds(called[iccid].Sub(at)))
	}
	return r.recordTail(name, "ms", delays), nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func requestRate(ctx context.Context, r *run) error {
	cards := min(r.Cards, 200_000)
	s, err := r.install(ctx, lab.Group{Account: instantAccount("asked", 100), Cards: cards, Config: usageEvery(secondsADay)})
	if err != nil {
		return err
	}
	defer s.Close()
	health := grpc_health_v1.NewHealthClient(s.Conn)
	ours, err := r.callRate(ctx, s, "simpoll: RequestCheck", cards, requester(s))
	if err != nil {
		return err
	}
	bare, err := r.callRate(ctx, s, "health check", cards, func(ctx context.Context, _ string) error {
		_, err := health.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		return err
	})
	if err != nil {
		return err
	}
	r.Judge("RequestCheck against the health check", ours/bare, "×", report.AtLeast(1.0/3), report.AtLeast(0.5))
	return nil
}

// callRate has many callers go round the cards.
func (r *run) callRate(ctx context.Context, s *lab.Simpoll, name string, cards int, call peer.Check) (float64, error) {
	const callers = 128
	var (
		calls    atomic.Int64
		measured atomic.Bool
		all      errgroup.Group
	)
	for range callers {
		all.Go(func() (err error) {
			for err == nil && !measured.Load() {
				err = call(ctx, fleet.ICCID(int(calls.Add(1))%cards))
			}
			return err
		})
	}
	m, err := r.simpollRate(ctx, s, name, func(context.Context) (int64, error) { return calls.Load(), nil })
	measured.Store(true)
	if err = errors.Join(err, all.Wait()); err != nil {
		return 0, err
	}
	m.Unit = "calls/s"
	return r.Add(m), nil
}

package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/peer"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/role"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

// changing is the percentages of values that change. They rise, because a
// value that stopped changing would still differ from the one stored.
var changing = [...]int{10, 100}

// change makes a percentage of the cards differ at every read: only an active card's usage grows.
func (c carrier) change(cards, percent int) {
	for n := range cards {
		status := card.StatusSuspended
		if n%(100/percent) == 0 {
			status = card.StatusActive
		}
		c.SetCard(simulator.Card{ICCID: fleet.ICCID(n), Status: status, UsedBytes: fleet.UsedBytes(n)})
	}
}

func withChanging(name string, percent int) string {
	return fmt.Sprintf("%s, %d%% changing", name, percent)
}

func overHTTP(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("Checks a second over HTTP: %s cards always due, changed values stored", count(r.Cards))
	c, err := startCarrier(ctx, simulator.Options{UsageRate: 10_000})
	if err != nil {
		return err
	}
	ours, err := r.simpollOverHTTP(ctx, c)
	if err != nil {
		return err
	}
	order := r.order()
	order.CarrierURL, order.APIKey = c.url, c.Credentials()["api_key"]
	for _, p := range r.peers {
		if err := r.peerOverHTTP(ctx, c, p, order, ours); err != nil {
			return err
		}
	}
	loop := Peer{Name: bareLoop, program: r.lab.Role(role.Loop), tunings: []peer.Tuning{{Workers: 16}, {Workers: 128}}}
	order.PostgresURL = ""
	if order, err = r.tune(ctx, loop, order, c.calls); err != nil {
		return err
	}
	m, err := r.peerRate(ctx, r.Options, loop, order, c.calls)
	if err != nil {
		return err
	}
	r.Judge(withChanging("Rate against a bare loop", changing[0]), ours[0]/r.Add(m), "×", report.AtLeast(0.5))
	r.note("The carrier runs in the benchmark's process. simpoll also stores an event for each change; the peers do not.")
	return nil
}

func (r *run) simpollOverHTTP(ctx context.Context, c carrier) (rates []float64, err error) {
	c.change(r.Cards, changing[0])
	s, err := r.install(ctx, alwaysDue(c.account("busy", unlimitedQPS), r.Cards))
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := r.tuneCap(ctx, s, c.calls); err != nil {
		return nil, err
	}
	for i, percent := range changing {
		if i > 0 {
			c.change(r.Cards, percent)
		}
		name := withChanging("simpoll", percent)
		m, err := r.simpollRate(ctx, s, name, c.calls)
		if err != nil {
			return nil, err
		}
		stats, err := s.GetPollingStats(ctx, &pb.GetPollingStatsRequest{})
		if err != nil {
			return nil, err
		}
		var lag float64
		for _, account := range stats.GetAccounts() {
			if lag = max(lag, account.GetJournalLagSeconds()); account.GetCalls().GetFailed() > 0 {
				r.note("%s: %d calls of %s have failed.", name, account.GetCalls().GetFailed(), account.GetAccount())
			}
		}
		rates = append(rates, r.Add(m))
		// A rate that PostgreSQL cannot keep up with would not last.
		r.Judge(withChanging("Oldest value not yet stored", percent), lag, " s", report.AtMost(2))
	}
	return rates, nil
}

// tuneCap gives simpoll the trials that the peers get. Like their workers, its execution_cap bounds the calls under way.
func (r *run) tuneCap(ctx context.Context, s *lab.Simpoll, done counter) error {
	setCap := func(cards int32) (err error) {
		for _, id := range alwaysDue(instantAccount("busy", 0), 0).IDs() {
			_, setErr := s.UpdatePollingCarrierParams(ctx, &pb.PollingCarrierParams{Account: id, ExecutionCap: &cards})
			err = errors.Join(err, setErr)
		}
		return err
	}
	var (
		best    int32
		fastest float64
		tried   []string
	)
	for _, cards := range []int32{0, 64, 128, 256} {
		if err := errors.Join(setCap(cards), r.trial().warm(ctx, done)); err != nil {
			return err
		}
		m, err := r.trial().rate(ctx, "trial", done, s.Pids())
		if err != nil {
			return err
		}
		if m.Samples[0] >= fastest {
			best, fastest = cards, m.Samples[0]
		}
		tried = append(tried, fmt.Sprintf("%d: %s", cards, report.Number(m.Samples[0])))
	}
	r.note("simpoll ran with an execution_cap of %d an account, where 0 is the default. Its trials, in checks a second: %s.", best, strings.Join(tried, "; "))
	return setCap(best)
}

func (r *run) peerOverHTTP(ctx context.Context, c carrier, p Peer, order peer.Order, ours []float64) (err error) {
	if err := r.loadPeer(ctx, p, order); err != nil {
		return err
	}
	if err := peer.CreateTable(ctx, r.lab.DB, r.Cards); err != nil {
		return err
	}
	for i, percent := range changing {
		if c.change(r.Cards, percent); i == 0 {
			if order, err = r.tune(ctx, p, order, c.calls); err != nil {
				return err
			}
		}
		m, err := r.peerRate(ctx, r.Options, p, order, c.calls)
		if err != nil {
			return err
		}
		m.Name = withChanging(p.Name, percent)
		r.Judge("Rate against "+m.Name, ours[i]/r.Add(m), "×", report.AtLeast(1), report.AtLeast(2))
	}
	return nil
}

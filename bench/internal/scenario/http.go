package scenario

import (
	"context"
	"errors"
	"fmt"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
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
	order := r.order()
	order.CarrierURL, order.APIKey = c.url, c.Credentials()["api_key"]
	ours, err := r.simpollOverHTTP(ctx, c, order)
	if err != nil {
		return err
	}
	for _, p := range r.peers {
		if err := r.peerOverHTTP(ctx, c, p, order, ours); err != nil {
			return err
		}
	}
	r.note("The carrier runs in the benchmark's process. simpoll also stores an event for each change; the peers do not.")
	return nil
}

func (r *run) simpollOverHTTP(ctx context.Context, c carrier, order peer.Order) (rates []float64, err error) {
	c.change(r.Cards, changing[0])
	group := alwaysDue(c.account("busy", unlimitedQPS), r.Cards)
	s, err := r.install(ctx, group)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for i, percent := range changing {
		if i > 0 {
			// The machine's speed drifts, so the loop runs right after what it is compared with.
			if err := errors.Join(s.Pause(ctx, true, group.IDs()...), r.bareLoop(ctx, c, order, rates[0])); err != nil {
				return nil, err
			}
			c.change(r.Cards, percent)
			if err := s.Pause(ctx, false, group.IDs()...); err != nil {
				return nil, err
			}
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

func (r *run) bareLoop(ctx context.Context, c carrier, order peer.Order, ours float64) (err error) {
	loop := Peer{Name: bareLoop, program: r.lab.Role(role.Loop), tunings: []peer.Tuning{{Workers: 16}, {Workers: 128}}}
	order.PostgresURL = ""
	if order, err = r.tune(ctx, loop, order, c.calls); err != nil {
		return err
	}
	m, err := r.peerRate(ctx, r.Options, loop, order, c.calls)
	if err == nil {
		r.Judge(withChanging("Rate against a bare loop", changing[0]), ours/r.Add(m), "×", report.AtLeast(0.5))
	}
	return err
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

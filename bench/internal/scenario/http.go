package scenario

import (
	"context"
	"fmt"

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

func overHTTP(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("Checks a second over HTTP: %s cards always due, changed values stored", count(r.Cards))
	sim, err := startCarrier(ctx, simulator.Options{UsageRate: 10_000})
	if err != nil {
		return err
	}
	sim.change(r.Cards, changing[0])
	c, err := r.openContest(ctx, sim.account("busy", unlimitedQPS), sim.calls)
	if err != nil {
		return err
	}
	defer c.simpoll.Close()
	rivals, err := c.enterOverHTTP(ctx, sim)
	if err != nil {
		return err
	}
	for i, percent := range changing {
		if i > 0 {
			sim.change(r.Cards, percent)
			rivals = rivals[1:] // The loop stores nothing, so it has nothing new to show.
		}
		suffix := fmt.Sprintf(", %d%% changing", percent)
		result, err := c.hold(ctx, suffix, rivals)
		if err != nil {
			return err
		}
		// A rate that PostgreSQL cannot keep up with would not last.
		r.Judge("Oldest value not yet stored"+suffix, result.lagSeconds, " s", report.AtMost(2))
		if ratio, ok := result.ratios[bareLoop]; ok {
			r.Judge("Rate against a bare loop"+suffix, ratio, "×", report.AtLeast(0.5))
		}
		for _, p := range r.peers {
			r.Judge("Rate against "+p.Name+suffix, result.ratios[p.Name], "×", report.AtLeast(1), report.AtLeast(2))
		}
	}
	r.note("The carrier runs in the benchmark's process. simpoll also stores an event for each change; the peers do not.")
	return nil
}

// enterOverHTTP gives the bare loop, and then the peers.
func (c *contest) enterOverHTTP(ctx context.Context, sim carrier) ([]rival, error) {
	order := c.order()
	order.CarrierURL, order.APIKey = sim.url, sim.Credentials()["api_key"]
	if err := peer.CreateTable(ctx, c.lab.DB, c.Cards); err != nil {
		return nil, err
	}
	peers, err := c.enter(ctx, order, c.peers...)
	if err != nil {
		return nil, err
	}
	order.PostgresURL = ""
	loop, err := c.enter(ctx, order, Peer{Name: bareLoop, program: c.lab.Role(role.Loop), tunings: []peer.Tuning{{Workers: 16}, {Workers: 128}}})
	return append(loop, peers...), err
}

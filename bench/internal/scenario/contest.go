package scenario

import (
	"context"
	"errors"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/peer"
	"github.com/simpoll/simpoll/bench/internal/report"
)

// A contest measures simpoll and its rivals in turns, a window each. The
// machine's speed drifts, so only windows that lie close together are compared.
type contest struct {
	*run
	simpoll  *lab.Simpoll
	accounts []string
	// calls counts the work at the carrier. Nil stands for the in-process one.
	calls counter
}

// A rival is a peer that has its fleet and its fastest tuning.
type rival struct {
	Peer
	order peer.Order
}

// openContest installs simpoll, at rest. Close its simpoll when done.
func (r *run) openContest(ctx context.Context, account *pb.CarrierAccount, calls counter) (*contest, error) {
	account.Paused = new(true)
	group := alwaysDue(account, r.Cards)
	s, err := r.install(ctx, group)
	if err != nil {
		return nil, err
	}
	// A checkpoint would go on during the rivals' turns, at their cost.
	_, err = s.SetSystemConfig(ctx, &pb.SetSystemConfigRequest{Key: "polling.checkpoint.interval_seconds", Value: "86400"})
	return &contest{r, s, group.IDs(), calls}, err
}

// enter gives each peer its fleet, and tunes it.
func (c *contest) enter(ctx context.Context, order peer.Order, peers ...Peer) (rivals []rival, err error) {
	for _, p := range peers {
		if _, err := p.to(peer.Load, order).Run(ctx); err != nil {
			return nil, err
		}
		if err := c.lab.Settle(ctx); err != nil {
			return nil, err
		}
		tuned, err := c.tune(ctx, p, order, c.calls)
		if err != nil {
			return nil, err
		}
		rivals = append(rivals, rival{p, tuned})
	}
	return rivals, nil
}

// A result is how simpoll did against each rival, by name, and the longest that a value waited to be stored.
type result struct {
	ratios     map[string]float64
	lagSeconds float64
}

// hold records everyone's rates, with a suffix to their names.
func (c *contest) hold(ctx context.Context, suffix string, rivals []rival) (result, error) {
	var (
		one    = *c.run
		ours   []report.Measure
		theirs = make([][]report.Measure, len(rivals))
		res    = result{ratios: map[string]float64{}}
	)
	one.Repeats = 1
	for range c.Repeats {
		m, lag, err := c.simpollTurn(ctx, &one, "simpoll"+suffix)
		if err != nil {
			return res, err
		}
		ours, res.lagSeconds = append(ours, m), max(res.lagSeconds, lag)
		for i, rival := range rivals {
			if m, err = c.peerRate(ctx, one.Options, rival.Peer, rival.order, c.calls); err != nil {
				return res, err
			}
			m.Name += suffix
			theirs[i] = append(theirs[i], m)
		}
	}
	all := report.Join(ours)
	c.Add(all)
	for i, rival := range rivals {
		m := report.Join(theirs[i])
		c.Add(m)
		res.ratios[rival.Name] = c.Record("simpoll against "+m.Name, "×", report.Ratios(all.Samples, m.Samples)...)
	}
	return res, nil
}

// simpollTurn ends only once all of its work is stored, so that no rival pays for any.
func (c *contest) simpollTurn(ctx context.Context, one *run, name string) (m report.Measure, lagSeconds float64, err error) {
	s, calls := c.simpoll, c.calls
	if calls == nil {
		calls = s.Executor().Calls
	}
	if err := errors.Join(c.lab.Vacuum(ctx), s.Pause(ctx, false, c.accounts...)); err != nil {
		return m, 0, err
	}
	if m, err = one.simpollRate(ctx, s, name, calls); err != nil {
		return m, 0, err
	}
	stats, err := s.GetPollingStats(ctx, &pb.GetPollingStatsRequest{})
	for _, account := range stats.GetAccounts() {
		if lagSeconds = max(lagSeconds, account.GetJournalLagSeconds()); account.GetCalls().GetFailed() > 0 {
			c.note("%s: %d calls of %s have failed.", name, account.GetCalls().GetFailed(), account.GetAccount())
		}
	}
	if err := errors.Join(err, s.Pause(ctx, true, c.accounts...)); err != nil {
		return m, 0, err
	}
	return m, lagSeconds, s.AwaitStats(ctx, "the last values to be stored", func(a *pb.AccountStats) bool {
		return a.GetLeasedCards() == 0 && a.GetJournalLagSeconds() == 0
	})
}

package robustness

import (
	"maps"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/simulator"
)

const (
	// The carrier hears of a hang-up, and a thawed process acts, a little after the moment.
	reaction = 200 * time.Millisecond
	// prompt bounds a delay in a calm spell. The backlog that it must pass takes 40 s.
	prompt = 2 * time.Second
	// longestSilence is the time that a call may wait and take, and a lease, and some to spare.
	longestSilence = 8 * time.Second
	// Control notices a restored database, and loads Redis again, within this time of being able to.
	reloadTime = 3 * time.Second
)

func called(calls []simulator.Call, kind simulator.Kind, s span) bool {
	return slices.ContainsFunc(calls, func(c simulator.Call) bool { return c.Kind == kind && s.has(c.Start) })
}

// noCardIsLost is P1. After each round the cards are where the API's replies put
// them, each routine one is read and stored again, and no deleted one is.
func noCardIsLost(h *history) (breaches []breach) {
	calls, homes := h.Carrier.ByCard(), maps.Clone(h.FirstHomes)
	for _, r := range h.Rounds {
		for iccid, category := range h.Categories {
			stored := r.Census.Cards[iccid]
			if possible := h.possibleHomes(iccid, homes[iccid], r); !slices.Contains(possible, stored.GetAccount()) {
				breaches = append(breaches, breachf(iccid, r.Healed, "the card is in %q, not in one of %q", stored.GetAccount(), possible))
			}
			switch homes[iccid] = stored.GetAccount(); {
			case stored == nil:
				if called(calls[iccid], simulator.Status, span{r.Census.At.Add(-statusInterval - reaction), r.Census.At}) {
					breaches = append(breaches, breachf(iccid, r.Healed, "a deleted card is still polled"))
				}
			case category != routine:
			case !called(calls[iccid], simulator.Status, span{r.Healed, r.Census.At}):
				breaches = append(breaches, breachf(iccid, r.Healed, "the card was not polled again"))
			case stored.GetUsedBytes() < firstUsage || h.inForce(stored.GetUsedBytes()).To.Before(r.Healed):
				breaches = append(breaches, breachf(iccid, r.Healed, "no new reading was stored"))
			}
		}
	}
	return breaches
}

// possibleHomes lists where a round may have left a card. Empty is deleted.
func (h *history) possibleHomes(iccid, before string, r round) []string {
	possible := []string{before}
	// An op without a reply may take effect after later ones.
	var unanswered []string
	for _, o := range h.Ops {
		switch {
		case o.ICCID != iccid || !r.span().has(o.From) || !slices.Contains([]opKind{opMove, opImport, opDelete}, o.Kind):
		case o.Err != nil:
			unanswered = append(unanswered, o.Home)
		case h.harmed(rewindsPostgres, 0, o.span):
			possible = append(possible, o.Home)
		default:
			possible = []string{o.Home}
		}
	}
	return append(possible, unanswered...)
}

// oneCardOneTask is P2. Calls may overlap only if Redis lost the first one's
// lease, or an executor was frozen and so could neither hang up nor send in time.
func oneCardOneTask(h *history) (breaches []breach) {
	for _, overlap := range h.Carrier.Overlaps(reaction) {
		both := span{overlap.First.Start, overlap.Second.Start}
		unheard := overlap.First.HungUp && overlap.First.End.Sub(both.To) < reaction+h.starved(span{both.From, overlap.First.End})
		if !unheard && !h.harmed(losesRedis, lease, both) && !h.harmed(freezesExecutor, reaction, both) && !h.moveUndone(overlap.ICCID, both) {
			breaches = append(breaches, breachf(overlap.ICCID, both.To, "a %s call began during a %s call", overlap.Second.Kind, overlap.First.Kind))
		}
	}
	return breaches
}

// moveUndone reports whether a restore has just put a card back in its old account, which knows nothing of the other's lease.
func (h *history) moveUndone(iccid string, s span) bool {
	return slices.ContainsFunc(h.Faults, func(f outage) bool {
		return f.Harm == rewindsPostgres && f.and(reloadTime).touches(s) && h.did(iccid, f.span, opMove, opImport)
	})
}

// rate counts an account's sliding seconds, but not those in which the carrier was starved or an executor thawed.
func (h *history) rate(account string, s span) simulator.Rate {
	record := simulator.Record{From: s.From, To: s.To, Stalls: slices.Clone(h.Carrier.Stalls)}
	for _, at := range h.Arrivals[account] {
		if s.has(at) {
			record.Calls = append(record.Calls, simulator.Call{Start: at})
		}
	}
	for _, f := range h.Faults {
		if f.Harm == freezesExecutor {
			record.Stalls = append(record.Stalls, simulator.Stall{Start: f.To, End: f.To.Add(reaction)})
		}
	}
	slices.SortFunc(record.Stalls, func(a, b simulator.Stall) int { return a.Start.Compare(b.Start) })
	return record.Rate()
}

// theLimitHolds is P3.
func theLimitHolds(h *history) (breaches []breach) {
	for account := range h.Arrivals {
		if rate := h.rate(account, span{h.Began, h.Carrier.To}); rate.Most > qps {
			breaches = append(breaches, breachf("", rate.MostAt, "%s got %d calls in one second", account, rate.Most))
		}
	}
	for _, r := range h.Rounds {
		// The guard takes a tenth.
		if rate := h.rate(busy, r.Calm); rate.Skipped <= rate.Judged && rate.Most < qps*8/10 {
			breaches = append(breaches, breachf("", r.Calm.From, "under backlog the best second had only %d calls", rate.Most))
		}
	}
	return breaches
}

// accountsAreIsolated is P4. In a calm spell routine cards keep their interval, whatever the slow, dead and busy accounts do.
func accountsAreIsolated(h *history) (breaches []breach) {
	calls := h.Carrier.Of(simulator.Status).ByCard()
	for _, r := range h.Rounds {
		for iccid := range r.Census.Cards {
			var starts []time.Time
			for _, call := range calls[iccid] {
				starts = append(starts, call.Start)
			}
			for _, gap := range gaps(starts, r.Calm) {
				if h.Categories[iccid] == routine && gap.length() > statusInterval+prompt+h.starved(gap) {
					breaches = append(breaches, breachf(iccid, gap.From, "the card went %s without a check", gap.length()))
				}
			}
		}
	}
	return breaches
}

// gaps cuts a span at some moments, which are in order.
func gaps(moments []time.Time, s span) (all []span) {
	for _, at := range moments {
		if s.has(at) {
			all, s.From = append(all, span{s.From, at}), at
		}
	}
	return append(all, s)
}

// requestsAreAnswered is P5. A request is lost only with Redis's data, or with its card.
func requestsAreAnswered(h *history) (breaches []breach) {
	calls := h.Carrier.ByCard()
	for _, r := range h.Rounds {
		for _, o := range h.Ops {
			if !o.queued() || !r.span().has(o.From) {
				continue
			}
			rest, soon := span{o.From, r.Census.At}, o.and(prompt+h.starved(o.and(prompt)))
			switch {
			case r.Calm.has(o.From) && soon.To.Before(r.Census.At) && !called(calls[o.ICCID], simulator.Status, soon):
				breaches = append(breaches, breachf(o.ICCID, o.From, "a request did not pass the backlog"))
			case called(calls[o.ICCID], simulator.Status, rest), h.did(o.ICCID, rest, opDelete):
			case h.harmed(losesRedis, 0, rest), h.harmed(rewindsPostgres, reloadTime, rest):
			default:
				breaches = append(breaches, breachf(o.ICCID, o.From, "no call followed a request that was %s", o.Outcome))
			}
		}
	}
	return breaches
}

// noSilentStall is P8. The busy account always has work, so the stats may not long call it fine while it makes no calls.
func noSilentStall(h *history) (breaches []breach) {
	var troubled []time.Time
	for _, s := range h.Samples {
		if !s.Fine {
			troubled = append(troubled, s.At)
		}
	}
	for _, stall := range gaps(h.Arrivals[busy], span{h.Began, h.Carrier.To}) {
		if stall.length() <= longestSilence {
			continue
		}
		for _, silence := range gaps(troubled, stall) {
			if silence.length() > longestSilence+h.starved(silence) {
				breaches = append(breaches, breachf("", silence.From, "no call and no word of it for %s", silence.length()))
			}
		}
	}
	return breaches
}

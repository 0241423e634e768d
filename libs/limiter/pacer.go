package limiter

import (
	"context"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/policy"
)

const (
	// Waiters are reported, and halts and deadlines noticed, at least this often.
	maxPause      = 100 * time.Millisecond
	redisTimeout  = time.Second
	minAskSpacing = time.Millisecond
)

// A pacer serves a Limiter's waiters for as long as there are any. A permit
// goes to whoever is first when its moment comes, not to whom it was fetched for.
type pacer struct {
	*Limiter
	// askAt is when Redis may have more. Asked holds the lines' state at the last asking.
	askAt time.Time
	asked demand
	// external says that all the waiters are other systems'.
	external bool
	// nextAt is the moment of the first permit in stock, and spare how many to fetch for calls that have yet to ask.
	nextAt time.Time
	spare  int
}

// A demand counts calls. Each count includes the one before.
type demand struct{ urgent, privileged, all int }

// less is what some permits leave uncovered.
func (d demand) less(permits int) demand {
	return demand{max(d.urgent-permits, 0), max(d.privileged-permits, 0), max(d.all-permits, 0)}
}

func (p *pacer) run() {
	timer := time.NewTimer(maxPause)
	defer timer.Stop()
	for {
		need, idle := p.serve(time.Now())
		if idle {
			return
		}
		// Any change is reported at once, because the dispatcher claims by it.
		if need != p.asked || need.all > 0 && !time.Now().Before(p.askAt) {
			p.ask(need)
			continue
		}
		pause := maxPause
		if need.all > 0 {
			pause = min(pause, time.Until(p.askAt))
		}
		if !p.nextAt.IsZero() {
			pause = min(pause, time.Until(p.nextAt))
		}
		timer.Reset(pause)
		select {
		case <-timer.C:
		case <-p.arrived:
		}
	}
}

// serve answers the waiters that can be answered now, and gives the demand that the stock does not cover.
func (p *pacer) serve(now time.Time) (need demand, idle bool) {
	rules := p.source.Rules()
	p.mu.Lock()
	defer p.mu.Unlock()
	for rank := range p.lines {
		p.dismiss(Rank(rank), rules, now)
	}
	// With nothing in stock they ask Redis, which knows better.
	if p.Closed() && p.stock.size() > 0 {
		p.refuse(ErrHalted, Routine, Bulk, Urgent)
	}
	p.handOut(now)
	wanted := p.demand(rules, now)
	if wanted.all == 0 && p.asked.all == 0 {
		p.pacing = false
		return need, true
	}
	fetched := p.stock.size()
	if p.nextAt, p.spare = (time.Time{}), 0; wanted.all > 0 && fetched > 0 {
		p.nextAt = p.stock.runs[0].next
	}
	// A permit that is never used still counts against a quota.
	if wanted.all > fetched && !rules.HasQuota() {
		p.spare = min(int(p.coming.Load()), 2*p.stock.taken)
	}
	return wanted.less(fetched), false
}

// demand counts the waiters, and a call that is foreseen.
func (p *pacer) demand(rules *policy.Rules, now time.Time) demand {
	d := demand{urgent: len(p.lines[Urgent]) + len(p.lines[Probe]), all: p.waiters()}
	d.privileged = d.all - len(p.lines[Routine])
	// Other systems are sure of every other permit, and take their chance with the rest.
	if p.external = len(p.lines[External]) == d.all; p.external && d.all > 0 && now.Sub(p.servedAt) >= 2*rules.Spacing(max(rules.QPS, lowestRate)) {
		d.urgent++
	}
	if p.foreseen {
		p.foreseen, p.external, d.all = false, p.external && d.all > 0, max(d.all, 1)
	}
	return d
}

// dismiss turns away those of a rank who may not call, or have waited too long.
func (p *pacer) dismiss(rank Rank, rules *policy.Rules, now time.Time) {
	if len(p.lines[rank]) == 0 {
		return
	}
	if rank != External && rules.Stamp != "" && rules.Halted(now) {
		p.refuse(ErrHalted, rank)
	}
	p.lines[rank] = slices.DeleteFunc(p.lines[rank], func(w *waiter) bool {
		select {
		case <-w.gone:
			return true
		default:
		}
		if now.Before(w.deadline) {
			return false
		}
		w.answer <- answer{err: ErrWaitedTooLong}
		return true
	})
}

func (p *pacer) refuse(err error, ranks ...Rank) {
	for _, rank := range ranks {
		for _, w := range p.lines[rank] {
			w.answer <- answer{err: err}
		}
		p.lines[rank] = nil
	}
}

// handOut gives away the permits whose moment has come.
func (p *pacer) handOut(now time.Time) {
	for range min(p.stock.expire(now), p.waiters()) {
		p.guard.note(0)
	}
	for range p.waiters() {
		useBy, ok := p.stock.take(now)
		if !ok {
			return
		}
		p.first().answer <- answer{useBy: useBy}
		p.servedAt = now
	}
}

// first takes the next waiter: the earliest of the urgent ranks, or else of the others.
func (p *pacer) first() *waiter {
	for _, ranks := range [][]Rank{{Urgent, Probe}, {Routine, Bulk, External}} {
		var best *[]*waiter
		for _, rank := range ranks {
			if line := &p.lines[rank]; len(*line) > 0 && (best == nil || (*line)[0].ticket < (*best)[0].ticket) {
				best = line
			}
		}
		if best != nil {
			w := (*best)[0]
			*best = (*best)[1:]
			return w
		}
	}
	return nil
}

// ask reports the demand, and fetches what permits it can.
func (p *pacer) ask(need demand) {
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	rules, sent := p.source.Rules(), time.Now()
	p.asked, p.askAt = need, sent.Add(maxPause)
	if rules.Stamp == "" {
		p.refresh(ctx)
		return
	}
	guard := p.guard.width(rules.Guard, sent)
	caller := p.id
	if p.external {
		caller = "" // Were they counted in the line, the dispatcher would claim nothing while they wait.
	}
	args := []any{rules.Stamp, caller, rules.QPS, guard.Microseconds(), need.urgent, need.privileged, need.all, p.spare}
	for _, quota := range rules.Quotas(sent) {
		args = append(args, quota.Start.Unix(), quota.Total, quota.Routine)
	}
	reply, err := p.account.Run(ctx, reserveScript, args...)
	if err != nil {
		return // The waiters time out, and the dispatcher reports Redis.
	}
	if reply.Len() == 0 {
		p.refresh(ctx)
		return
	}
	// Redis read its clock between sent and received. Counting the start from
	// the one and the end from the other errs on the safe side of both.
	received, offset := time.Now(), time.Duration(reply.Int())*time.Microsecond
	r := run{next: received.Add(offset), useBy: sent.Add(offset + guard/2), count: int(reply.Int()), spacing: time.Duration(reply.Int())}
	p.asked = need.less(r.count)
	p.askAt = received.Add(min(max(time.Duration(reply.Int())*time.Microsecond, minAskSpacing), maxPause))
	closed, left, routineLeft := reply.Bool(), reply.Int(), reply.Int()
	p.closed.Store(closed)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stock.add(r); closed {
		p.refuse(ErrHalted, Routine, Bulk, Urgent)
	}
	// Waiters first get the permits that were counted for them.
	if p.stock.size() == 0 {
		if routineLeft <= 0 {
			p.refuse(ErrQuotaSpent, Routine)
		}
		if left <= 0 {
			p.refuse(ErrQuotaSpent, Bulk, Urgent, Probe, External)
		}
	}
}

func (p *pacer) refresh(ctx context.Context) {
	if p.source.Refresh(ctx) == nil {
		p.askAt = time.Time{}
	}
}

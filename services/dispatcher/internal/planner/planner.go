// Package planner decides what one account's dispatcher claims next. It is pure:
// it is shown surveys, and answers with claims.
package planner

import (
	"math"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
)

const (
	// lineTime is how much quota waits at the limiter. More would only stand
	// in front of the next urgent request.
	lineTime = 50 * time.Millisecond
	maxLine  = 500
	// Nothing is claimed for a permit that is further off than lookahead.
	lookahead = 250 * time.Millisecond
	// Claims may run this much faster than permits, to refill the line.
	claimPace = 1.2
	minTick   = lineTime / 4
	forever   = time.Hour
)

// Planner keeps what one account's claims depend on from survey to survey.
type Planner struct {
	judge  *limiter.Judge
	shares shares
	// counts are those of the last survey.
	counts limiter.Counts
	// claims paces the groups claimed. The line alone would miss tasks that are still connecting.
	claims bucket
	// routine spreads a daily or monthly quota over its period.
	routine bucket
	sated   bool
	// hunch is the claim that a request would get, if the account is at rest.
	hunch *queue.Claim
}

// New takes over an account.
func New(s *queue.Survey) *Planner {
	return &Planner{judge: limiter.NewJudge(s.Limiter.Health, s.Counts), counts: s.Counts, routine: bucket{level: 1, at: s.Now}}
}

// Health is the account's, as of the last Plan.
func (p *Planner) Health() limiter.Health { return p.judge.Health }

// Sated reports whether the last Plan left urgent work waiting for the limiter, so that no news could change the next.
func (p *Planner) Sated() bool { return p.sated }

// Hunch gives a claim to try before the next survey. Only this planner's claims
// end a rest, so what it saw then still stands, and the claim checks the rules.
func (p *Planner) Hunch() *queue.Claim { return p.hunch }

// Plan says what to claim now, and how long to wait if nothing rings.
func (p *Planner) Plan(s *queue.Survey, executors int) ([]queue.Claim, time.Duration) {
	rules := s.Rules
	p.sated, p.hunch = false, nil
	p.judge.Observe(s.Counts, rules, s.Cards, s.Now)
	// A claim pays for the first call of each of its groups. The others are paid for as they are made.
	for lane := range card.Lane(card.NumLanes) {
		later := limiter.CountLaterCalls(lane)
		p.charge(lane, max(s.Counts[later]-p.counts[later], 0), rules)
	}
	p.counts = s.Counts
	wait := forever
	if !s.NextExpiry.IsZero() {
		wait = max(s.NextExpiry.Sub(s.Now), 0) + time.Millisecond
	}
	quotaLeft, _ := s.Limiter.QuotaLeft(rules, s.Now)
	if rules.Halted(s.Now) || executors == 0 || !quotaLeft {
		return nil, wait
	}
	rate := p.judge.RateInForce(rules)
	if early := s.Limiter.NextPermit(rules.Spacing(rate)).Sub(s.Now.Add(lookahead)); early > 0 {
		return nil, min(wait, early)
	}
	if p.judge.Closed() {
		claims := p.probe(s)
		return claims, min(wait, max(p.judge.NextProbe().Sub(s.Now), minTick))
	}
	claims, next := p.fill(s, rate, executors)
	return claims, min(wait, next)
}

func (p *Planner) charge(lane card.Lane, calls int64, rules *policy.Rules) {
	if calls > 0 {
		p.shares.charge(lane, float64(calls), rules.PriorityShare)
	}
	if lane == card.NormalLane {
		p.routine.level -= float64(calls)
	}
}

// fill claims until the line at the limiter is long enough, the cap is reached or nothing is due.
func (p *Planner) fill(s *queue.Survey, rate float64, executors int) (claims []queue.Claim, wait time.Duration) {
	rules := s.Rules
	spacing, target := rules.Spacing(rate), lineTarget(rules, rate)
	tick := min(max(spacing*time.Duration(target)/4, minTick), lookahead/2)
	line, urgentLine := s.Limiter.Line(spacing, s.Now), s.Limiter.UrgentAsking
	room := min(rules.ExecutionCap, rules.MaxInFlight*executors) - s.HeldCards
	p.claims.refill(rate*claimPace, float64(target+1), s.Now)
	routineWait := p.spreadQuota(s)

	work := newBacklog(s, routineWait == 0)
	for {
		lane, contested, ok := p.shares.next(work)
		if !ok {
			break
		}
		due, groups, rank := work.due(lane), min(target-line, int(p.claims.level)), limiter.Bulk
		switch {
		case work.ahead[lane] > 0:
			// It passes the others at the limiter, so their line need not hold it up.
			due, groups, rank = work.ahead[lane], min(target-urgentLine, int(p.claims.level)+target), limiter.Urgent
		case groups < target/4:
			groups = 0 // A larger claim a moment later is cheaper.
		case lane == card.NormalLane:
			groups, rank = min(groups, int(p.routine.level)), limiter.Routine
		}
		if contested {
			groups = min(groups, max(target/4, 1))
		}
		size := groupSize(rules, lane, rate)
		// A lease must fit one executor, and under backlog its groups are full.
		most := min(groups*size, max(queue.ScriptCards, size), max(rules.MaxInFlight/2, size), room)
		cards := min(due, most/size*size)
		if due <= most {
			cards = due
		}
		if cards <= 0 {
			if p.sated = rank == limiter.Urgent && groups <= 0; target == maxLine && !p.sated {
				return claims, lineTime // Executors are what is short, and their results wake the loop.
			}
			return claims, tick
		}
		bands := work.take(lane, cards, size, &p.shares.sweep)
		claims = append(claims, queue.Claim{Stamp: rules.Stamp, Bands: bands.order, Cards: bands.cards, GroupSize: size, Rank: rank})

		groups = (bands.cards + size - 1) / size
		p.charge(lane, int64(groups), rules)
		line, room, p.claims.level = line+groups, room-bands.cards, p.claims.level-float64(groups)
		if rank == limiter.Urgent {
			urgentLine += groups
		}
		if p.routine.level < 1 {
			work.close(card.NormalLane)
		}
	}
	if len(claims) > 0 {
		return claims, tick
	}
	if s.HeldCards == 0 && line == 0 {
		size := rules.GroupSize()
		p.hunch = &queue.Claim{Stamp: rules.Stamp, Bands: []card.Band{card.PriorityBand}, Cards: size, GroupSize: size, Rank: limiter.Urgent}
	}
	wait = work.nextDue(s.Now)
	if routineWait > 0 {
		wait = min(wait, routineWait)
	}
	return nil, wait
}

func lineTarget(rules *policy.Rules, rate float64) int {
	target := int(min(math.Ceil(rate*lineTime.Seconds()), maxLine))
	if rules.MaxConcurrent > 0 {
		return min(target, rules.MaxConcurrent+1)
	}
	return target
}

func groupSize(rules *policy.Rules, lane card.Lane, rate float64) int {
	if lane == card.CommandLane {
		// Each command is a call of its own. Only reading them back is shared.
		return min(rules.GroupSize(), max(int(rate/4), 1))
	}
	return rules.GroupSize()
}

// spreadQuota holds routine polling to the rate that the quotas allow. It says how long the next routine call must wait.
func (p *Planner) spreadQuota(s *queue.Survey) time.Duration {
	rate := s.Limiter.RoutineRate(s.Rules, s.Now)
	switch {
	case math.IsInf(rate, 1):
		p.routine = bucket{level: math.MaxInt32, at: s.Now}
		return 0
	case rate <= 0:
		return forever
	}
	const burst = 10 * time.Second
	if p.routine.refill(rate, max(rate*burst.Seconds(), 1), s.Now); p.routine.level >= 1 {
		return 0
	}
	return time.Duration(min((1-p.routine.level)/rate, forever.Seconds())*float64(time.Second)) + time.Millisecond
}

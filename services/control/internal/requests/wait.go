package requests

import (
	"context"
	"errors"
	"sync"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

// Results words the outcomes. For up to wait it waits for the checks to run, unless their account makes no calls.
// A shutdown ends the wait early, and is no error.
func (r *Requester) Results(ctx context.Context, requests []*Request, wait time.Duration, shutdown <-chan struct{}) ([]*pb.CheckResult, error) {
	results := make([]*pb.CheckResult, len(requests))
	// open holds the indexes of the requests to look at, by account.
	open := map[string][]int{}
	for i, request := range requests {
		results[i] = &pb.CheckResult{Outcome: request.Outcome}
		if request.Kept() {
			open[request.Rules.Account] = append(open[request.Rules.Account], i)
		}
	}
	for began := time.Now(); ; {
		for account, indexes := range open {
			held := r.heldBecause(ctx, requests[indexes[0]], wait > 0)
			for _, i := range indexes {
				results[i].HeldBecause = held
			}
			if wait > 0 {
				var err error
				if open[account], err = r.look(ctx, account, indexes, requests, results); err != nil {
					return nil, err
				}
			}
			if held != "" || len(open[account]) == 0 {
				delete(open, account)
			}
		}
		waited := time.Since(began)
		if len(open) == 0 || waited >= wait {
			return results, nil
		}
		// The longer it has taken, the less a later look matters.
		select {
		case <-time.After(min(2*time.Millisecond+waited/10, 100*time.Millisecond, wait-waited)):
		case <-shutdown:
			return results, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// look fills in the steps of some results, and returns those that are not all done.
func (r *Requester) look(ctx context.Context, account string, indexes []int, requests []*Request, results []*pb.CheckResult) (left []int, err error) {
	iccids := make([]string, len(indexes))
	for n, i := range indexes {
		iccids[n] = requests[i].ICCID
	}
	cards, err := r.schedule.Read(ctx, account, iccids)
	if err != nil && !errors.Is(err, queue.ErrNotLoaded) {
		return nil, err
	}
	for _, i := range indexes {
		c := cards[requests[i].ICCID]
		if c == nil {
			c = &card.Card{}
		}
		if !requests[i].describe(c, results[i]) {
			left = append(left, i)
		}
	}
	return left, nil
}

func (r *Request) describe(c *card.Card, result *pb.CheckResult) (allDone bool) {
	var fresh card.Checks
	result.Steps, allDone = nil, true
	for check := range (r.Scene.Checks & r.Rules.Offered).All() {
		attempt := c.Attempts[check]
		step := &pb.CheckResult_Step{Check: check.Proto(), Done: !attempt.StartedAt.IsZero() && !attempt.StartedAt.Before(r.servedFrom[check])}
		if step.Done {
			step.CheckedAt, step.Error = card.Timestamp(attempt.StartedAt), attempt.Failure.Error
			if !attempt.Failure.Happened() {
				fresh.Add(check.Reads())
			}
		}
		result.Steps, allDone = append(result.Steps, step), allDone && step.Done
	}
	result.Values = c.Values.Proto(fresh, r.Rules.CycleStart(c.ValueTime(card.CheckUsage)))
	return allDone
}

// states remembers each account's for a moment, because every request asks.
type states struct {
	mu     sync.Mutex
	latest map[string]timedState
}

type timedState struct {
	schedule.State
	fleeting bool
	at       time.Time
	stamp    string
}

const stateLife = 250 * time.Millisecond

// heldBecause says why a request's account makes no calls now, if it makes none.
func (r *Requester) heldBecause(ctx context.Context, request *Request, waiting bool) string {
	rules := request.Rules
	r.states.mu.Lock()
	state := r.states.latest[rules.Account]
	r.states.mu.Unlock()
	if time.Since(state.at) > stateLife || state.stamp != rules.Stamp {
		// If Redis does not answer, the reason is only left unsaid.
		inspection, _ := r.schedule.Inspect(ctx, rules.Account)
		state = timedState{State: inspection.State, fleeting: inspection.Fleeting(), at: time.Now(), stamp: rules.Stamp}
		r.states.mu.Lock()
		if r.states.latest == nil {
			r.states.latest = map[string]timedState{}
		}
		r.states.latest[rules.Account] = state
		r.states.mu.Unlock()
	}
	if !state.Holds || waiting && state.fleeting {
		return ""
	}
	return state.Cause
}

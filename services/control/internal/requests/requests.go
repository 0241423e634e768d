// Package requests records "check these cards now", and waits for the answers.
package requests

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

const (
	batchCards = 1000
	batchLimit = 10 * time.Second
)

// Requester records requests. Those that come at once share their round trips.
type Requester struct {
	schedule *schedule.Schedule
	align    func(ctx context.Context, account string) error
	batcher  *batch.Batcher[*Request]
	states   states
	counts   sceneCounts
}

// New makes a Requester. align empties an account in Redis now, if it is ever going to be.
func New(s *schedule.Schedule, align func(ctx context.Context, account string) error) *Requester {
	r := &Requester{schedule: s, align: align}
	r.batcher = batch.New(batchCards, r.record)
	return r
}

// Request is one card's.
type Request struct {
	ICCID string
	Scene policy.Scene
	// Origin is from tracing.Origin.
	Origin string

	Outcome pb.CheckOutcome
	// Rules are those of the card's account, or nil for an unknown card.
	Rules *policy.Rules
	// RecordedAt is by Redis's clock.
	RecordedAt time.Time
	// servedFrom holds, by check, the earliest start of a call that answers the request.
	servedFrom [card.NumChecks]time.Time
	// A deferred request is yet to be recorded. aligned names the account that was aligned for it.
	deferred bool
	aligned  string
}

// Kept reports whether the card's checks are to run, or have just run.
func (r *Request) Kept() bool {
	return r.Outcome == pb.CheckOutcome_CHECK_OUTCOME_QUEUED || r.Outcome == pb.CheckOutcome_CHECK_OUTCOME_MERGED ||
		r.Outcome == pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN
}

// Record records requests, and sets their outcomes. After an error they must not be read.
func (r *Requester) Record(ctx context.Context, requests []*Request) error {
	return schedule.AwaitLoad(ctx, func() error {
		if err := r.batcher.Do(ctx, requests...); err != nil {
			return err
		}
		// Waiting inside the batch would hold up the other accounts' requests.
		if requests = slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return !r.deferred }); len(requests) > 0 {
			return cmp.Or(r.alignAccounts(ctx, requests), queue.ErrNotLoaded)
		}
		return nil
	})
}

func (r *Requester) alignAccounts(ctx context.Context, requests []*Request) error {
	done := map[string]bool{}
	for _, request := range requests {
		if request.Rules == nil {
			continue
		}
		if request.aligned = request.Rules.Account; !done[request.aligned] {
			done[request.aligned] = true
			if err := r.align(ctx, request.aligned); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Requester) record(requests []*Request) error {
	ctx, cancel := context.WithTimeout(context.Background(), batchLimit)
	defer cancel()
	byCard := make(map[string][]*Request, len(requests))
	for _, request := range requests {
		request.Outcome, request.Rules, request.deferred = pb.CheckOutcome_CHECK_OUTCOME_UNKNOWN_CARD, nil, false
		byCard[request.ICCID] = append(byCard[request.ICCID], request)
	}
	unloaded, err := r.schedule.Edit(ctx, slices.Collect(maps.Keys(byCard)), func(d *queue.Draft) {
		var runningSince time.Time
		if d.Holder != nil {
			runningSince = d.Holder.Since
		}
		for _, request := range byCard[d.Card.ICCID] {
			request.Rules, request.RecordedAt = d.Rules, d.Now
			// A Redis that has restarted may hold another history, and would drop the request with it.
			if request.deferred = !d.Verified && request.aligned != d.Rules.Account; request.deferred {
				continue
			}
			request.Outcome = d.Rules.Request(d.Card, request.Scene, d.Now, runningSince)
			if request.Outcome <= pb.CheckOutcome_CHECK_OUTCOME_MERGED {
				d.Card.Origin = request.Origin
			}
			for check, want := range d.Card.Wants {
				request.servedFrom[check] = want.RequestedAt
			}
		}
	})
	for _, iccid := range unloaded {
		for _, request := range byCard[iccid] {
			request.deferred = true
		}
	}
	return err
}

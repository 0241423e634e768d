// Package requests records "check these cards now", and waits for the answers.
package requests

import (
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
	batcher  *batch.Batcher[*Request]
	states   states
	counts   sceneCounts
}

// New makes a Requester.
func New(s *schedule.Schedule) *Requester {
	r := &Requester{schedule: s}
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
	unloaded   bool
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
		if requests = slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return !r.unloaded }); len(requests) > 0 {
			return queue.ErrNotLoaded
		}
		return nil
	})
}

func (r *Requester) record(requests []*Request) error {
	ctx, cancel := context.WithTimeout(context.Background(), batchLimit)
	defer cancel()
	byCard := make(map[string][]*Request, len(requests))
	for _, request := range requests {
		request.Outcome, request.unloaded = pb.CheckOutcome_CHECK_OUTCOME_UNKNOWN_CARD, false
		byCard[request.ICCID] = append(byCard[request.ICCID], request)
	}
	unloaded, err := r.schedule.Edit(ctx, slices.Collect(maps.Keys(byCard)), func(d *queue.Draft) {
		var runningSince time.Time
		if d.Holder != nil {
			runningSince = d.Holder.Since
		}
		for _, request := range byCard[d.Card.ICCID] {
			request.Rules, request.RecordedAt = d.Rules, d.Now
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
			request.unloaded = true
		}
	}
	return err
}

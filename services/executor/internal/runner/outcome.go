package runner

import (
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/limiter"
)

const (
	maxRetryAfter = time.Hour
	// A refused login outweighs any doubt.
	loginRefusals = 1000
)

func everyone(task) bool { return true }
func nobody(task) bool   { return false }

// account books a call's result against the account's health. If the call
// failed, blame says for which of its cards that counts as a failure.
func (g *group) account(c *call, err error, tasks []task) (blame func(task) bool) {
	r := g.runner
	if c.denied != nil || c.interrupted {
		g.stopped.Store(true)
		return nobody
	}
	r.line.note(g.now().Sub(c.startedAt))
	kind := carrier.Rejected
	if err != nil {
		kind = carrier.KindOf(err)
		r.carrierTrouble.NoteAbout(r.life, err, func(line *zerolog.Event) { line.Str("iccid", tasks[0].Card.ICCID) })
	}
	switch kind {
	case carrier.Rejected, carrier.Final:
		g.answered(c)
		return everyone
	case carrier.Throttled:
		g.count(limiter.CountThrottled)
		throttle, _ := errors.AsType[*carrier.Error](err)
		r.limiter.Alarm(min(throttle.RetryAfter, maxRetryAfter))
		g.stopped.Store(true)
		return nobody
	case carrier.CredentialsRefused, carrier.LoginRefused:
		return g.refused(c, err, tasks)
	default:
		return g.failed(err, tasks)
	}
}

func (g *group) count(result string) {
	g.runner.limiter.Count(result, 1)
	g.runner.meters.results[result].Inc()
}

func (g *group) answered(c *call) {
	r := g.runner
	g.count(limiter.CountOK)
	r.witness.succeeded(c.startedAt)
	if g.Rank == limiter.Probe {
		r.carrierTrouble.Note(r.life, nil)
		r.limiter.Count(limiter.CountProbeOK, 1)
		r.limiter.Alarm(0)
	}
}

func (g *group) failed(err error, tasks []task) (blame func(task) bool) {
	r := g.runner
	g.count(limiter.CountFailed)
	r.limiter.Count(limiter.CountSuspect, r.witness.newFailures(tasks))
	r.limiter.Complain(err)
	halt, _ := r.queue.Rules().Halt(g.now())
	if g.Rank == limiter.Probe || r.limiter.Closed() || halt == pb.AccountState_ACCOUNT_STATE_MAINTENANCE {
		g.stopped.Store(true)
		return nobody
	}
	return everyone
}

// refused blames the credentials, unless they have worked since a card last met
// this refusal. Then it is that card that the carrier objects to.
func (g *group) refused(c *call, err error, tasks []task) (blame func(task) bool) {
	r, kind := g.runner, carrier.KindOf(err)
	g.count(limiter.CountRefused)
	workedAt, evidence := r.witness.lastSuccess(), int64(0)
	guilty := map[string]bool{}
	for _, t := range tasks {
		last := t.Card.RefusedAt
		if kind == carrier.CredentialsRefused && g.Rank != limiter.Probe && !last.IsZero() && workedAt.After(last) {
			guilty[t.Card.ICCID] = true
			continue
		}
		t.Card.RefusedAt = g.now()
		evidence++
	}
	if kind == carrier.LoginRefused {
		evidence = loginRefusals
	}
	r.limiter.Count(limiter.CountRefusals(c.credentialsVersion), evidence)
	r.limiter.Complain(err)
	if evidence > 0 {
		g.stopped.Store(true)
	}
	return func(t task) bool { return guilty[t.Card.ICCID] }
}

// A witness remembers what this executor has lately seen of the carrier.
type witness struct {
	mu        sync.Mutex
	successAt time.Time
	// failing holds the cards whose calls have failed since.
	failing map[string]bool
}

func (w *witness) succeeded(startedAt time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.successAt, w.failing = card.Later(w.successAt, startedAt), nil
}

func (w *witness) lastSuccess() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.successAt
}

// newFailures counts a failed call's cards, but none twice and only a few, so
// that neither retries nor a batch with one bad card pass for a carrier that is down.
func (w *witness) newFailures(tasks []task) (cards int64) {
	const remembered, mostInACall = 1000, 3
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failing == nil || len(w.failing) >= remembered {
		w.failing = map[string]bool{}
	}
	for _, t := range tasks {
		if iccid := t.Card.ICCID; cards < mostInACall && !w.failing[iccid] {
			w.failing[iccid] = true
			cards++
		}
	}
	return cards
}

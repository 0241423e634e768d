// Package robustness runs the built programs under seeded traffic and faults,
// and then checks what was seen from outside against the promises.
//
// A seed fixes the faults, their order and what each user tries. It does not
// fix the machine's timing, so a rare breach may need several runs.
package robustness

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

var seed = flag.Uint64("seed", 0, "the seed of the faults and the traffic; by default 1, or a new one for each soak")

type checker func(*history) []breach

var checkers = map[string]checker{
	"P1": noCardIsLost, "P2": oneCardOneTask, "P3": theLimitHolds, "P4": accountsAreIsolated, "P5": requestsAreAnswered,
	"P6": commandsAreKept, "P7": valuesMoveForward, "P8": noSilentStall, "load": enoughLoad,
}

const calmSpell = 5 * time.Second

func TestPromisesSurviveEveryKindOfFault(t *testing.T) {
	r := startRun(t, max(*seed, 1))
	r.round(r.faults(r.random))
}

// A run is a site under load.
type run struct {
	*site
	seed   uint64
	random *rand.Rand
}

func startRun(t *testing.T, seed uint64) *run {
	t.Logf("seed %d", seed)
	r := &run{startSite(t), seed, rand.New(rand.NewPCG(seed, 0))}
	r.every(500*time.Millisecond, r.random, func(context.Context, *rand.Rand, *rig.Client) { r.useData() })
	r.every(250*time.Millisecond, r.random, r.watchStats)
	return r
}

// round inflicts each group of faults in turn, lets the site recover, and checks the history so far.
func (r *run) round(groups ...[]fault) *history {
	this := round{Began: time.Now()}
	stopRequests := r.every(150*time.Millisecond, r.random, r.request)
	writers := []func(){
		r.every(200*time.Millisecond, r.random, r.command),
		r.every(200*time.Millisecond, r.random, r.edit),
		r.every(500*time.Millisecond, r.random, r.misbehave),
	}
	for _, faults := range groups {
		r.inflict(r.random, faults)
	}
	r.AwaitReady()
	for _, stop := range writers {
		stop()
	}
	r.carrier.ClearFaults()
	this.Healed = time.Now()

	r.await(&this, noCardIsLost, busyIsCalled, requestsHaveCaughtUp)
	this.Calm.From = time.Now()
	time.Sleep(calmSpell)
	this.Calm.To = time.Now()
	stopRequests()
	r.await(&this, requestsAreAnswered, commandsHaveEnded)

	r.record(func(h *history) { h.Rounds = append(h.Rounds, this) })
	// The events come first, so that the record has the call behind each.
	events := r.Events()
	h := r.snapshot()
	h.Events = events
	r.judge(h)
	return h
}

// await takes the round's census until some checkers pass, and fails the test if they never do.
func (r *run) await(this *round, goals ...checker) {
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(300 * time.Millisecond) {
		var err error
		this.Census, err = r.takeCensus()
		h := r.snapshot()
		h.Rounds = append(h.Rounds, *this)
		var breaches []breach
		for _, goal := range goals {
			breaches = append(breaches, goal(h)...)
		}
		if err == nil && breaches == nil {
			return
		}
		if time.Now().After(deadline) {
			require.NoError(r.t, err, "seed %d", r.seed)
			r.report("recovery", h, breaches)
			r.t.FailNow()
		}
	}
}

func busyIsCalled(h *history) []breach {
	if healed := h.Rounds[len(h.Rounds)-1].Healed; len(gaps(h.Arrivals[busy], span{healed, h.Carrier.To})) < 2*qps {
		return []breach{breachf("", healed, "the busy account is not polled again")}
	}
	return nil
}

// requestsHaveCaughtUp waits out the busy account's requests that piled up during
// the faults. They have only their share of its calls, and new ones queue behind them.
func requestsHaveCaughtUp(h *history) []breach {
	const quick, inARow = prompt / 2, 3
	healed, calls, served := h.Rounds[len(h.Rounds)-1].Healed, h.Carrier.ByCard(), 0
	for _, o := range h.Ops {
		if _, pooled := h.Categories[o.ICCID]; pooled || !o.queued() || o.From.Before(healed) {
			continue
		}
		if !called(calls[o.ICCID], simulator.Status, o.and(quick)) {
			served = 0
		} else if served++; served == inARow {
			return nil
		}
	}
	return []breach{breachf("", healed, "the busy account's requests do not catch up")}
}

func commandsHaveEnded(h *history) (open []breach) {
	for _, c := range h.Rounds[len(h.Rounds)-1].Census.Commands {
		if c.GetFinishedAt() == nil {
			open = append(open, breachf(c.GetIccid(), c.GetCreatedAt().AsTime(), "command %s has not ended", c.GetId()))
		}
	}
	return open
}

func (r *run) report(promise string, h *history, breaches []breach) {
	first := slices.MinFunc(breaches, func(a, b breach) int { return a.At.Compare(b.At) })
	r.t.Errorf("%s is broken %d times with -seed %d. First, for card %q: %s\n%s", promise, len(breaches), r.seed, first.ICCID, first.What, h.timeline(first))
}

func (r *run) judge(h *history) {
	for promise, check := range checkers {
		if breaches := check(h); len(breaches) > 0 {
			r.report(promise, h, breaches)
		}
	}
	r.t.Logf("round %d: %d faults, %d API calls, %d carrier calls, %d events", len(h.Rounds), len(h.Faults), len(h.Ops), len(h.Carrier.Calls), len(h.Events))
	if r.t.Failed() {
		r.t.FailNow()
	}
}

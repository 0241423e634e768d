package runner

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
)

// A group is cards that run their steps together, one call a step.
type group struct {
	*lease
	ctx   context.Context
	tasks []task
	// stopped is set when the account, not a card, is at fault. What is left stays due.
	stopped atomic.Bool
	started atomic.Bool
}

type task struct {
	*policy.Task
	entry queue.Entry
}

var spareTasks = sync.Pool{New: func() any { return new(policy.Task) }}

// runGroup runs the cards' steps, writes their results, and then calls done.
func runGroup(ctx context.Context, l *lease, entries []queue.Entry, done func()) {
	g := &group{lease: l, ctx: ctx, tasks: make([]task, 0, len(entries))}
	changes := make([]*queue.Change, 0, len(entries))
	for _, entry := range entries {
		t := spareTasks.Get().(*policy.Task)
		if c, _ := entry.CardIn(&t.Card); c != nil {
			t.Restart(l.Rules, l.Now)
			g.tasks = append(g.tasks, task{t, entry})
		} else {
			// It has been deleted, and only needs freeing. A corrupt one fails there, and is logged.
			changes = append(changes, l.Change(entry, l.Now, func(*queue.Draft) {}))
		}
	}
	if l.Rank == limiter.Probe {
		g.probe()
	} else {
		g.runCommands()
		for _, check := range l.Rules.StepOrder {
			g.runStep(check)
		}
	}
	g.start()

	now := l.now()
	for _, t := range g.tasks {
		changes = append(changes, l.Change(t.entry, now, func(d *queue.Draft) {
			if d.Card != nil {
				d.Journal = t.Finish(d.Rules, d.Card, d.Now)
			}
		}))
	}
	l.finish(changes, func() {
		for _, t := range g.tasks {
			spareTasks.Put(t.Task)
		}
		done()
	})
}

// start notes that the group has made a request, or will make none, and reports whether that is news.
func (g *group) start() bool {
	first := !g.started.Swap(true)
	if first && g.runner.starting.Add(-1) == maxStarting-1 {
		g.runner.roomFreed.Send()
	}
	return first
}

func (g *group) mayGoOn() bool {
	return !g.stopped.Load() && g.ctx.Err() == nil && g.runner.intake.Err() == nil
}

// probe makes one call, to see whether the carrier works again. It is any of the
// card's checks, so that one dead endpoint cannot keep the account closed.
func (g *group) probe() {
	if len(g.tasks) == 0 {
		return
	}
	checks := slices.Collect(g.Rules.Offered.All())
	rand.Shuffle(len(checks), func(i, j int) { checks[i], checks[j] = checks[j], checks[i] })
	polled := slices.IndexFunc(checks, func(check card.Check) bool { return g.tasks[0].Polls(check) })
	g.read(checks[max(polled, 0)], g.tasks)
}

// runStep reads one check for the cards that need it. A call with room takes others along.
func (g *group) runStep(check card.Check) {
	if !g.mayGoOn() {
		return
	}
	now := g.now()
	var needed, welcome []task
	for _, t := range g.tasks {
		switch need := t.Need(check, now); {
		case need == policy.NotNeeded:
		case need == policy.Needed && check == card.CheckProtect && t.ReuseStatus():
		case need == policy.Needed:
			needed = append(needed, t)
		case len(g.tasks) > 1:
			welcome = append(welcome, t)
		}
	}
	batch.Each(intoCalls(check, needed, welcome), func(tasks []task) { g.read(check, tasks) })
}

func intoCalls(check card.Check, needed, welcome []task) (calls [][]task) {
	slices.SortStableFunc(needed, func(a, b task) int { return cmp.Compare(b.CallSize(check), a.CallSize(check)) })
	for len(needed) > 0 {
		size, n := needed[0].CallSize(check), 1
		for n < min(size, len(needed)) && needed[n].CallSize(check) == size {
			n++
		}
		call := needed[:n:n]
		// Healthy cards do not ride with those that have spoiled a call.
		if len(welcome) > 0 && welcome[0].CallSize(check) == size {
			riders := min(size-n, len(welcome))
			call, welcome = append(call, welcome[:riders]...), welcome[riders:]
		}
		calls, needed = append(calls, call), needed[n:]
	}
	return calls
}

package runner

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A crew runs an executor's groups, and finishes quick ones before it starts
// more. Started all at once, thousands would only push one another out of the
// processor's caches. A job that has run for a moment is waiting for its
// carrier or its permit, and no longer counts.
type crew struct {
	mu sync.Mutex
	// turns holds the lines that have jobs. They take turns, a job each.
	turns []*line
	turn  int
	// young counts the running jobs that began in this tick, and in the one before.
	young               [2]int
	ticks               int
	ticking, recruiting bool
}

// However slow the jobs are, a core starts youngPerCore of them every two ticks.
const (
	youngPerCore = 24
	crewTick     = 10 * time.Millisecond
)

var mostYoung = youngPerCore * runtime.GOMAXPROCS(0)

// A line is one account's jobs, in order.
type line struct {
	batches []jobs
	waiting atomic.Int64
	// slowness rises while four calls in five are slow.
	slowness atomic.Int64
}

const (
	slowCall = 5 * time.Millisecond
	// A busy moment makes some hundreds of calls slow. More than that is the carrier's doing.
	farSlowness = 2000
)

// note takes the time of one of the account's calls.
func (l *line) note(took time.Duration) {
	switch slowness := l.slowness.Load(); {
	case took >= slowCall && slowness < 2*farSlowness:
		l.slowness.Add(1)
	case took < slowCall && slowness > 0:
		l.slowness.Add(-4)
	}
}

type jobs struct {
	next, count int
	run         func(i int)
}

// Go runs each of count jobs soon. It never blocks.
func (c *crew) Go(l *line, count int, run func(i int)) {
	// A distant carrier needs many calls under way, and waiting for them to end would cost it quota.
	if l.slowness.Load() >= farSlowness {
		for i := range count {
			go run(i)
		}
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(l.batches) == 0 {
		c.turns = append(c.turns, l)
	}
	l.batches = append(l.batches, jobs{count: count, run: run})
	l.waiting.Add(int64(count))
	c.recruit()
}

func (c *crew) mayStart() bool { return len(c.turns) > 0 && c.young[0]+c.young[1] < mostYoung }

// recruit adds one goroutine at a time, so the next comes only once a core has been free to run it.
func (c *crew) recruit() {
	if c.mayStart() && !c.recruiting {
		c.recruiting = true
		go c.work()
	}
	if c.young != [2]int{} && !c.ticking {
		c.ticking = true
		time.AfterFunc(crewTick, c.tick)
	}
}

func (c *crew) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ticks, c.young, c.ticking = c.ticks+1, [2]int{0, c.young[0]}, false
	c.recruit()
}

func (c *crew) work() {
	c.mu.Lock()
	for c.recruiting = false; c.mayStart(); {
		run, i := c.take()
		began := c.ticks
		c.young[0]++
		c.recruit()
		c.mu.Unlock()

		run(i)

		c.mu.Lock()
		if age := c.ticks - began; age < len(c.young) {
			c.young[age]--
		}
	}
	c.mu.Unlock()
}

func (c *crew) take() (run func(int), i int) {
	c.turn = (c.turn + 1) % len(c.turns)
	l := c.turns[c.turn]
	first := &l.batches[0]
	run, i = first.run, first.next
	l.waiting.Add(-1)
	if first.next++; first.next == first.count {
		l.batches = slices.Delete(l.batches, 0, 1)
	}
	if len(l.batches) == 0 {
		c.turns = slices.Delete(c.turns, c.turn, c.turn+1)
		c.turn--
	}
	return run, i
}

package planner

import (
	"math"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
)

// A bucket fills at a rate, and may go into debt.
type bucket struct {
	level float64
	at    time.Time
}

func (b *bucket) refill(perSecond, capacity float64, now time.Time) {
	b.level, b.at = min(b.level+perSecond*max(now.Sub(b.at), 0).Seconds(), capacity), now
}

// affords is how many things of a price may be bought, the last of them on credit.
func (b *bucket) affords(price float64) int { return int(math.Ceil(b.level / price)) }

// A cost is how many calls one of a lane's groups has lately made.
type cost struct {
	lane                  card.Lane
	calls                 float64
	seenCalls, seenGroups int64
}

func newCost(lane card.Lane, counts limiter.Counts) cost {
	return cost{lane: lane, calls: 1, seenCalls: counts[limiter.CountLaneCalls(lane)], seenGroups: counts[limiter.CountLaneGroups(lane)]}
}

func (c *cost) observe(counts limiter.Counts) {
	const (
		// memory is how many groups the average reaches back.
		memory = 10.0
		// Nothing is quite free, or a lane of idle tasks would take every turn.
		least = 0.2
	)
	calls, groups := counts[limiter.CountLaneCalls(c.lane)], counts[limiter.CountLaneGroups(c.lane)]
	if n := float64(groups - c.seenGroups); n > 0 {
		c.calls = max((c.calls*memory+float64(calls-c.seenCalls))/(memory+n), least)
	}
	c.seenCalls, c.seenGroups = calls, groups
}

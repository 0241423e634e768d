package limiter

import (
	"sync"
	"time"
)

const (
	guardReview  = 200 * time.Millisecond
	maxDoublings = 6
)

// A guard widens the account's while this process is too slow for its permits,
// as when it is short of CPU or far from Redis. Otherwise it would forfeit them
// all. Permits are then spaced further apart, so the limit still holds.
type guard struct {
	mu        sync.Mutex
	doublings int
	// The rest is what has happened since the last review.
	reviewedAt      time.Time
	used, forfeited int
	leastSpare      time.Duration
}

// note records a permit that reached a waiter with so much time to spare, or too late.
func (g *guard) note(spare time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.used+g.forfeited == 0 || spare < g.leastSpare {
		g.leastSpare = spare
	}
	if spare > 0 {
		g.used++
	} else {
		g.forfeited++
	}
}

// width is the guard to ask permits with.
func (g *guard) width(configured time.Duration, now time.Time) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if now.Sub(g.reviewedAt) >= guardReview && g.used+g.forfeited >= 3 {
		// A permit is good for half the guard.
		window := configured << g.doublings / 2
		switch {
		case g.forfeited > g.used/2:
			g.doublings = min(g.doublings+1, maxDoublings)
		case g.leastSpare > window*5/8:
			g.doublings = max(g.doublings-1, 0)
		}
		g.reviewedAt, g.used, g.forfeited = now, 0, 0
	}
	return configured << g.doublings
}

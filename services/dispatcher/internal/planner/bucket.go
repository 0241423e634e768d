package planner

import "time"

// A bucket fills at a rate, and may go into debt.
type bucket struct {
	level float64
	at    time.Time
}

func (b *bucket) refill(perSecond, capacity float64, now time.Time) {
	b.level, b.at = min(b.level+perSecond*max(now.Sub(b.at), 0).Seconds(), capacity), now
}

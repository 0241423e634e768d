package policy

import (
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// UsageLevel is how near a card is to its usage limit.
type UsageLevel uint8

// The levels.
const (
	BelowWarning UsageLevel = iota
	Warned
	AtLimit
)

// UsageLevel compares a card's last usage reading with its limit.
func (s *Settings) UsageLevel(c *card.Card) UsageLevel {
	used := float64(c.Values.UsedBytes)
	switch {
	case c.UsageLimit == 0 || !c.Values.Has.Has(card.CheckUsage):
		return BelowWarning
	case used >= percentOf(c.UsageLimit, s.LimitPercent):
		return AtLimit
	case used >= percentOf(c.UsageLimit, s.WarnPercent):
		return Warned
	}
	return BelowWarning
}

func percentOf(bytes int64, percent int) float64 { return float64(bytes) * float64(percent) / 100 }

const (
	// readsBeforeLimit is how many reads a card gets, at least, in the time that it has left.
	readsBeforeLimit = 4
	// Within horizon of its limit, a card's interval also shrinks in proportion. Overload
	// stretches all intervals alike, so a wait that is a share of one keeps its lead.
	horizon = 48 * time.Hour
)

// usageInterval shortens the interval of a card that is nearing its limit.
func (r *Rules) usageInterval(c *card.Card, interval time.Duration) time.Duration {
	at := c.ValueTime(card.CheckUsage)
	if c.UsageLimit == 0 || at.IsZero() || r.UsageLevel(c) == AtLimit {
		return interval
	}
	used := float64(c.Values.UsedBytes)
	average := used / max(at.Sub(r.CycleStart(at)), time.Minute).Hours()
	rate := max(average, float64(c.BytesPerHour))
	hoursLeft := (percentOf(c.UsageLimit, r.LimitPercent) - used) / rate
	share := hoursLeft / max(horizon, readsBeforeLimit*interval).Hours()
	if share >= 1 {
		return interval
	}
	wait := time.Duration(share * float64(interval))
	return min(interval, max(wait, r.UsageFloor, r.Freshness))
}

// latestRate is the rate, in bytes an hour, from one state of a card to the next.
func (r *Rules) latestRate(before, after *card.Card) int64 {
	from, to := before.ValueTime(card.CheckUsage), after.ValueTime(card.CheckUsage)
	switch {
	case after.UsageLimit == 0 || from.IsZero():
		return 0
	case !to.After(from):
		return before.BytesPerHour
	case from.Before(r.CycleStart(to)):
		return 0
	}
	const ceiling = 1 << 60
	grown := max(after.Values.UsedBytes-before.Values.UsedBytes, 0)
	return int64(min(float64(grown)/to.Sub(from).Hours(), ceiling))
}

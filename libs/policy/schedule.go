package policy

import (
	"hash/crc32"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Reason is why a routine check is due when it is.
type Reason uint8

// The reasons.
const (
	NotPolled Reason = iota
	NeverRun
	NeededToMatch
	OnInterval
	NearLimit
	BackingOff
)

// Routine is one check's part of a card's schedule.
type Routine struct {
	Reason Reason
	Due    time.Time
	// Every is the interval in force, shorter than the config's near a usage limit.
	Every time.Duration
}

// Schedule is a card's routine polling, by check.
type Schedule [card.NumChecks]Routine

const (
	// Jitter and the head start together stay within 5% of an interval.
	maxJitter = 0.04
	// A task also runs the checks that are within this share of their interval of being due.
	headStart = 0.01
	// A value that is read only to match configs weighs like one with this interval.
	matchingInterval = time.Hour
)

// Schedule says when each routine check of a card is next due.
func (r *Rules) Schedule(c *card.Card, now time.Time) Schedule {
	var s Schedule
	match := r.Match(c)
	jitter := jitterOf(c.ICCID)
	// A card that is waiting already keeps its place.
	asap := card.Sooner(now, c.Places[card.NormalLane].Due)
	for check := range card.Check(card.NumChecks) {
		attempt, routine := &c.Attempts[check], &s[check]
		routine.Every = match.Intervals[check]
		lacking := match.Lacks.Has(check)
		if routine.Every == 0 {
			if !lacking {
				continue
			}
			routine.Every = matchingInterval
		}
		switch {
		case attempt.Failure.Count > 0:
			delay := r.Backoff[min(attempt.Failure.Count, len(r.Backoff))-1]
			if c.Values.Status == card.StatusTerminated {
				delay = max(delay, terminatedInterval)
			}
			routine.Reason, routine.Due = BackingOff, attempt.Failure.At.Add(delay)
		case lacking:
			routine.Reason, routine.Due = NeededToMatch, asap
		case attempt.StartedAt.IsZero() || attempt.Failure.Happened():
			routine.Reason, routine.Due = NeverRun, asap
		default:
			routine.Reason = OnInterval
			if check == card.CheckUsage {
				if sooner := r.usageInterval(c, routine.Every); sooner < routine.Every {
					routine.Reason, routine.Every = NearLimit, sooner
				}
			}
			shift := time.Duration(jitter * float64(routine.Every))
			if c.Values.Status == card.StatusTerminated {
				shift = shift.Abs()
			}
			routine.Due = attempt.StartedAt.Add(routine.Every + shift)
		}
		routine.Due = r.readable(check, routine.Due, now)
	}
	return s
}

// Forgive ends the runs of failures that have an alert but will see no retry, and reports whether there were any.
func (r *Rules) Forgive(c *card.Card, now time.Time) (forgiven bool) {
	for check := range c.Attempts {
		attempt := &c.Attempts[check]
		if attempt.Failure.Count >= r.CardAlertThreshold && r.Schedule(c, now)[check].Reason == NotPolled {
			// Only a later attempt replaces a stored one.
			attempt.StartedAt, attempt.Failure.Count, forgiven = attempt.StartedAt.Add(time.Millisecond), 0, true
		}
	}
	return forgiven
}

// jitterOf spreads cards that arrived together. Their ICCIDs are often
// consecutive, so the checksum is scrambled further.
func jitterOf(iccid string) float64 {
	hash := crc32.ChecksumIEEE([]byte(iccid)) * 0x9e3779b1
	return float64(int32(hash)) / (1 << 31) * maxJitter
}

// readable puts off a usage read that would fall close to a cycle's turn.
func (r *Rules) readable(check card.Check, due, now time.Time) time.Time {
	if check != card.CheckUsage || due.IsZero() {
		return due
	}
	start := card.Later(due, now)
	if after := r.afterQuiet(start); after.After(start) {
		return after
	}
	return due
}

// Place says where a card belongs in its account's lanes.
func (r *Rules) Place(c *card.Card, now time.Time) card.Places {
	if c.Arriving {
		return card.Places{}
	}
	return card.Places{r.commandPlace(c, now), r.priorityPlace(c, now), r.normalPlace(c, now)}
}

func (r *Rules) normalPlace(c *card.Card, now time.Time) card.Place {
	var (
		due        time.Time
		shortest   time.Duration
		firstSweep = true
	)
	for check, routine := range r.Schedule(c, now) {
		firstSweep = firstSweep && c.Attempts[check].StartedAt.IsZero()
		if routine.Reason != NotPolled {
			due = card.Sooner(due, routine.Due)
			if shortest == 0 || routine.Every < shortest {
				shortest = routine.Every
			}
		}
	}
	if due.IsZero() {
		return card.Place{}
	}
	return card.Place{Band: card.NormalBand(shortest, firstSweep), Due: due}
}

func (r *Rules) priorityPlace(c *card.Card, now time.Time) card.Place {
	if c.Disabled || c.Wants == [card.NumChecks]card.Want{} {
		return card.Place{}
	}
	var ahead, due time.Time
	for check := range r.Offered.All() {
		want := &c.Wants[check]
		due = card.Sooner(due, r.wantDue(c, check, now))
		if !want.Since.IsZero() && !want.Bulk && r.readable(check, want.Since, now).Equal(want.Since) {
			ahead = card.Sooner(ahead, want.Since)
		}
	}
	if !ahead.IsZero() {
		return card.Place{Band: card.PriorityBand, Due: ahead, Ahead: true}
	}
	return card.Place{Band: card.PriorityBand, Due: due}
}

// wantDue is when a check is due for a request or a confirmation. Zero is never.
func (r *Rules) wantDue(c *card.Card, check card.Check, now time.Time) time.Time {
	want := &c.Wants[check]
	return r.readable(check, card.Sooner(want.Since, want.ConfirmAt), now)
}

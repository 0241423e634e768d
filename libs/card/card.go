package card

import "time"

// Card is everything that scheduling knows of one SIM.
type Card struct {
	ICCID string
	Profile
	Values   Values
	Attempts [NumChecks]Attempt
	// BytesPerHour is the rate between the last two usage readings of a card with a limit.
	BytesPerHour int64
	// RefusedAt is when a call for the card last met refused credentials.
	RefusedAt time.Time

	Wants [NumChecks]Want
	// Origin names the API call behind the latest request, for traces and logs.
	Origin  string
	Command Command
	Control Control
	Places  Places
}

// Profile is what users say of a card. PostgreSQL owns it.
type Profile struct {
	// Revision orders the changes of an account's cards.
	Revision int64
	// Born is the revision at which the card entered the account.
	Born       int64
	MSISDN     string
	Category   string
	UsageLimit int64
	Disabled   bool
	// Arriving holds a card back until its previous account has let go of it.
	Arriving bool
}

// Attempt is the history of one check.
type Attempt struct {
	StartedAt time.Time
	// ReadAt is the start of the last call that succeeded.
	ReadAt  time.Time
	Failure Failure
}

// Failure is a check's current run of failures. The zero value is none.
type Failure struct {
	// Count is 0 too for a run that has been forgiven, which is still owed a success.
	Count int
	At    time.Time
	Error string
	// WholeCall says that the call failed for all of its cards, perhaps for the fault of one.
	WholeCall bool
}

// Happened reports whether the check's last call failed.
func (f Failure) Happened() bool { return f != Failure{} }

// Want is what callers have asked of one check.
type Want struct {
	// RequestedAt is the time of the latest request that no call has served.
	RequestedAt time.Time
	// Since is the time of the earliest, and keeps the card's place in its lane.
	Since time.Time
	// Bulk says that only jobs asked.
	Bulk      bool
	ConfirmAt time.Time
}

// ValueTime is the instant that a value describes.
func (c *Card) ValueTime(check Check) time.Time {
	if check == CheckUsage && !c.Values.UsageAsOf.IsZero() {
		return c.Values.UsageAsOf
	}
	return c.Attempts[check].ReadAt
}

// Absorb takes from other each value and attempt that is later than c's own.
// Every path by which a value travels goes through it, so values only move forward.
func (c *Card) Absorb(other *Card) {
	for check := range Check(NumChecks) {
		mine, theirs := &c.Attempts[check], &other.Attempts[check]
		if theirs.StartedAt.After(mine.StartedAt) {
			mine.StartedAt, mine.Failure = theirs.StartedAt, theirs.Failure
		}
		if c.isOutdatedBy(other, check) {
			c.Values.copyFrom(&other.Values, check)
			mine.ReadAt = theirs.ReadAt
		}
	}
}

func (c *Card) isOutdatedBy(other *Card, check Check) bool {
	if check != CheckProtect && c.Values.Has.Has(check) != other.Values.Has.Has(check) {
		return other.Values.Has.Has(check)
	}
	if order := other.ValueTime(check).Compare(c.ValueTime(check)); order != 0 {
		return order > 0
	}
	return other.Attempts[check].ReadAt.After(c.Attempts[check].ReadAt)
}

// Later is the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Sooner is the earlier of two times, where zero means never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Adopt adds another's requests and confirmation to w.
func (w *Want) Adopt(other Want) {
	w.Bulk = (w.Bulk || w.Since.IsZero()) && (other.Bulk || other.Since.IsZero()) && (w.Bulk || other.Bulk)
	w.RequestedAt, w.Since = Later(w.RequestedAt, other.RequestedAt), Sooner(w.Since, other.Since)
	w.ConfirmAt = Later(w.ConfirmAt, other.ConfirmAt)
}

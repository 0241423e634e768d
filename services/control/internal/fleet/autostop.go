package fleet

import (
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
)

// AutoStop is how far automatic stop has come with a card, in this cycle and at this limit.
type AutoStop uint8

// The stages.
const (
	Armed AutoStop = iota
	// Acted is a card that was given a stop, or needed none. It is armed again if it is seen in use.
	Acted
	// Overruled is a card that a user has taken in hand.
	Overruled
)

// OutOfService reports whether the card is stored as suspended or terminated.
func (c *Card) OutOfService() bool {
	return c.Values.Status == card.StatusSuspended || c.Values.Status == card.StatusTerminated
}

// MayBeSuspendedUnseen reports whether the card has an unsent automatic stop that rests on a stored status.
// That may be hours old, and automatic stop must not come to own another's suspension.
func (c *Card) MayBeSuspendedUnseen() bool {
	if !c.Open.GetAutomatic() || card.Action(c.Open.GetAction()) != card.Stop || c.Open.GetSends() > 0 || c.OutOfService() {
		return false
	}
	// If a stopped card only seemed to be active again, a second look would disown the first stop.
	justReactivated := c.Control.Confirmed == card.Stop && c.Open.GetCreatedAt().AsTime().Sub(c.Attempts[card.CheckStatus].ReadAt) < time.Minute
	return !justReactivated
}

// rearm starts the usage levels afresh. If the card has been given more to use, one that is now under its limit is resumed.
func (tx *Tx) rearm(c *Card, givenMore bool) {
	c.UsageLevel, c.AutoStop = policy.BelowWarning, Armed
	if givenMore && !c.AutoResumeAt.IsZero() && tx.Catalog.Settings.UsageLevel(&c.Card) != policy.AtLimit {
		c.AutoResumeAt = tx.Now
	}
}

// noticeUse arms a card whose stop has failed or been undone at the carrier.
// Its resume stays planned, because the reading may only lag.
func (c *Card) noticeUse(old *card.Values) {
	reactivated := old.Status == card.StatusSuspended
	if c.AutoStop == Acted && c.Open == nil && !c.OutOfService() && (reactivated || c.Values.UsedBytes > old.UsedBytes) {
		c.AutoStop = Armed
	}
}

func (c *Card) overrule() {
	if c.AutoResumeAt, c.AutoStop = (time.Time{}), Armed; c.UsageLevel == policy.AtLimit {
		c.AutoStop = Overruled
	}
}

// resumeAgainAfter is when automatic stop tries again a resume that has failed.
const resumeAgainAfter = time.Hour

func (c *Card) endAutomatic(command *pb.Command, state card.CommandState, now time.Time) {
	switch stop := card.Action(command.GetAction()) == card.Stop; {
	case state == card.Superseded || state == card.Confirmed && command.GetSends() > 0:
	case stop && state == card.Cancelled:
		c.overrule()
	case stop:
		c.AutoResumeAt = time.Time{} // Automatic stop resumes only what it has stopped.
	case state == card.Failed && c.Values.Status != card.StatusTerminated:
		c.AutoResumeAt = now.Add(resumeAgainAfter)
	}
}

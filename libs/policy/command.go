package policy

import (
	"cmp"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

const (
	maxCommandDelay = 5 * time.Minute
	// While an earlier send may still land, the status is watched this closely.
	maxUnsettledDelay = 4 * time.Second
	// A carrier that does not know a card refuses to read it too, so a final refusal waits for few reads.
	finalReads = 2
	// A status that cannot be read must not keep a card from being stopped.
	maxLooks = 3
)

// DeadlinePassed is the error of a command that ran out of time.
const DeadlinePassed = "the deadline passed"

// hasCommand reports whether a card has a command to carry out.
func (r *Rules) hasCommand(c *card.Card) bool {
	return c.Command.State.Open() && c.Command.IssuedAt.After(r.ModeChangedAt)
}

func (r *Rules) commandPlace(c *card.Card, now time.Time) card.Place {
	if !r.hasCommand(c) {
		return card.Place{}
	}
	command := &c.Command
	due := command.NextAt
	if command.Sends == 0 {
		due = card.Sooner(card.Later(due, r.nextSendAt(c)), command.Deadline)
	}
	return card.Place{Band: card.CommandBand, Due: due, Ahead: !command.Bulk && command.Sends == 0 && !due.After(now)}
}

func (r *Rules) nextSendAt(c *card.Card) time.Time { return c.Control.LastSentAt.Add(r.CommandGap) }

// CommandDue reports whether a card's command needs a task now.
func (r *Rules) CommandDue(c *card.Card, now time.Time) bool {
	return r.CommandsEnabled && r.hasCommand(c) && !r.commandPlace(c, now).Due.After(now)
}

// ShouldSend reports whether a due command is to be sent, not only read back.
func (r *Rules) ShouldSend(c *card.Card, now time.Time) bool {
	command := &c.Command
	return r.CommandDue(c, now) && !command.Look && (command.Sends == 0 || command.Resend) &&
		now.Before(command.Deadline) && !now.Before(r.nextSendAt(c))
}

// MarkSending records a send before it is made, as one that got no answer. If
// its executor dies, the next then knows that the send may land.
func (r *Rules) MarkSending(c *card.Card, now time.Time) {
	c.Command.State, c.Command.Answer, c.Command.Resend = card.Sent, card.Unanswered, false
	c.Command.Sends++
	c.Control.LastSentAt = now
	c.Control.Unsettled[c.Command.Action] = now.Add(r.LandingTime())
}

// LandingTime is how long a send that is about to be made may take to have its effect.
func (r *Rules) LandingTime() time.Duration { return r.PermitWait() + r.StepTimeout + r.CommandSettle }

// look takes the read before a command's first send. readAt is as for judge.
func (r *Rules) look(c *card.Card, readAt, now time.Time) {
	command := &c.Command
	if command.Rounds++; readAt.IsZero() && command.Rounds < maxLooks {
		command.NextAt = now.Add(time.Second)
		return
	}
	if command.Look, command.Rounds = false, 0; !readAt.IsZero() && c.Values.Status == command.Action.Goal() {
		r.judge(c, readAt, now)
	}
}

// judge moves a sent command on. readAt is when its status was read back, or
// zero if that failed.
func (r *Rules) judge(c *card.Card, readAt, now time.Time) {
	command, control := &c.Command, &c.Control
	unsettled := control.Unsettled[command.Action.Opposite()]
	read := !readAt.IsZero()
	agrees := read && c.Values.Status == command.Action.Goal()
	switch {
	case agrees && !readAt.Before(unsettled):
		command.State, command.Error = card.Confirmed, ""
		control.Confirmed, control.ConfirmedAt, control.Drifted = command.Action, readAt, false
		if landed := &control.Unsettled[command.Action]; command.Sends == 1 && landed.Equal(control.LastSentAt.Add(r.CommandSettle)) {
			*landed = time.Time{}
		}
		for check := range (r.AfterCommand.Checks & r.Offered).All() {
			r.AfterCommand.confirm(&c.Wants[check], now)
		}
	case agrees:
		command.Resend = false
	case read && c.Values.Status == card.StatusTerminated:
		command.State, command.Error = card.Failed, cmp.Or(command.Error, "the card is terminated")
	case command.Answer == card.RefusedForGood && (read || command.Rounds >= finalReads):
		command.State = card.Failed
	case !now.Before(command.Deadline):
		expire(command)
	case read:
		// Carriers take a while over what they accept, so that is given time to settle.
		command.Resend = command.Answer != card.Accepted || unsettled.After(control.LastSentAt) ||
			now.Sub(control.LastSentAt) >= r.CommandSettle
	}
	if !command.State.Open() {
		return
	}
	delay := min(time.Second<<min(command.Rounds, 10), maxCommandDelay)
	if unsettled.After(control.LastSentAt) && command.Answer == card.Accepted {
		delay = min(delay, maxUnsettledDelay)
	}
	command.Rounds++
	command.NextAt = now.Add(delay)
	for _, moment := range []time.Time{unsettled, command.Deadline} {
		if moment.After(now) {
			command.NextAt = card.Sooner(command.NextAt, moment)
		}
	}
}

func expire(command *card.Command) {
	command.State, command.Error = card.Failed, ExpiryError(command.Error)
}

// ExpiryError words the end of a command that ran out of time, keeping the carrier's last refusal.
func ExpiryError(refusal string) string {
	if refusal == "" {
		return DeadlinePassed
	}
	return DeadlinePassed + "; the carrier last said: " + refusal
}

// protect compares a status just read with the last confirmed command.
func (r *Rules) protect(c *card.Card) {
	if control := &c.Control; control.ConfirmedAt.After(r.ModeChangedAt) && !r.hasCommand(c) {
		control.Drifted = c.Values.Status != control.Confirmed.Goal()
	}
}

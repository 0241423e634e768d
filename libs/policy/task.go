package policy

import (
	"cmp"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Task gathers what one lease learns of one card. The card may change in Redis
// meanwhile, so Finish lays the findings over whatever it has become.
type Task struct {
	// Card is the card as acquired, with what the task has learned since.
	Card card.Card
	progress
}

type progress struct {
	rules    *Rules
	schedule Schedule
	// forced checks run whether or not they are due. Done ones have had their call.
	forced, done card.Checks
	statusReadAt time.Time

	commanding bool
	// beforeSend is the card as it was before a send was marked.
	beforeSend *card.Card
}

// Begin starts a task on a card.
func (r *Rules) Begin(c *card.Card, now time.Time) *Task {
	t := &Task{Card: *c}
	t.Restart(r, now)
	return t
}

// Restart is Begin on the card that the task now has. A task is large, so executors use one again and again.
func (t *Task) Restart(r *Rules, now time.Time) {
	t.progress = progress{rules: r, schedule: r.Schedule(&t.Card, now)}
}

// Need is a card's interest in one step.
type Need uint8

// The needs.
const (
	NotNeeded Need = iota
	// Welcome is a check that is not due, but may ride in a call that has room.
	Welcome
	Needed
)

// Need says whether the card takes part in a check's step.
func (t *Task) Need(check card.Check, now time.Time) Need {
	r, routine := t.rules, &t.schedule[check]
	if t.done.Has(check) || !r.Offered.Has(check) || !r.readable(check, now, now).Equal(now) {
		return NotNeeded
	}
	if wanted := r.wantDue(&t.Card, check, now); t.forced.Has(check) || !t.Card.Disabled && !wanted.IsZero() && !wanted.After(now) {
		return Needed
	}
	switch {
	case routine.Reason == NotPolled:
		return NotNeeded
	case !routine.Due.After(now):
		return Needed
	case routine.Reason == BackingOff || t.Card.Values.Status == card.StatusTerminated:
		return NotNeeded
	case routine.Due.Sub(now).Seconds() <= headStart*routine.Every.Seconds():
		return Needed
	}
	return Welcome
}

// Polls reports whether a check is part of the card's routine.
func (t *Task) Polls(check card.Check) bool { return t.schedule[check].Reason != NotPolled }

// Force makes the task run a check that may not be due.
func (t *Task) Force(check card.Check) { t.forced.Add(check) }

// CallSize is the most cards that this card may share a call with. After whole
// calls fail it shrinks, so that one bad card soon stops failing its batch-mates.
func (t *Task) CallSize(check card.Check) int {
	size := t.rules.Reads[check].BatchSize
	if failure := t.Card.Attempts[check].Failure; failure.WholeCall {
		size >>= 3 * min(failure.Count, 4)
	}
	return max(size, 1)
}

// Succeed records a reply to a check's call. It settles every check whose value the reply holds.
func (t *Task) Succeed(check card.Check, values card.Values, startedAt time.Time) {
	t.done.Add(check)
	if !t.rules.afterQuiet(startedAt).Equal(startedAt) {
		values.Has.Remove(card.CheckUsage)
	}
	if values.Has.Has(card.CheckStatus) {
		t.statusReadAt = startedAt
	}
	if values.UsageAsOf = values.UsageAsOf.Truncate(time.Microsecond); !values.UsageAsOf.Before(startedAt) {
		values.UsageAsOf = time.Time{}
	}
	// What was used by the very start of a cycle was used in the one before.
	if asOf := values.UsageAsOf; !asOf.IsZero() && values.UsedBytes > 0 && asOf.Equal(t.rules.CycleStart(asOf)) {
		values.UsageAsOf = asOf.Add(-time.Microsecond)
	}
	values.Package.Name = card.CleanText(values.Package.Name)
	values.Package.ExpiresAt = values.Package.ExpiresAt.Truncate(time.Microsecond)
	reading := card.Card{Values: values}
	settled := values.Has
	if check == card.CheckProtect {
		settled.Add(check)
	}
	for check := range settled.All() {
		reading.Attempts[check] = card.Attempt{StartedAt: startedAt, ReadAt: startedAt}
	}
	t.Card.Absorb(&reading)
	t.Card.RefusedAt = time.Time{}
	t.done |= settled
}

// ReuseStatus settles protect with a status that this task has read, and reports whether it could.
func (t *Task) ReuseStatus() bool {
	if t.statusReadAt.IsZero() || t.Card.Wants[card.CheckProtect].RequestedAt.After(t.statusReadAt) {
		return false
	}
	t.Card.Attempts[card.CheckProtect] = card.Attempt{StartedAt: t.statusReadAt, ReadAt: t.statusReadAt}
	t.done.Add(card.CheckProtect)
	return true
}

// Fail counts a failure of a check. No value changes.
func (t *Task) Fail(check card.Check, failure card.Failure, startedAt time.Time) {
	attempt := &t.Card.Attempts[check]
	failure.Count, failure.Error = attempt.Failure.Count+1, card.CleanText(failure.Error)
	attempt.StartedAt, attempt.Failure = startedAt, failure
	t.done.Add(check)
}

// TakeCommand makes the card's due command part of the task.
func (t *Task) TakeCommand() { t.commanding = true }

// Sending records that marked, the card in Redis, has had its send marked. before is what it was.
func (t *Task) Sending(before, marked *card.Card) {
	t.beforeSend = before
	t.Card.Command, t.Card.Control = marked.Command, marked.Control
}

// Unsend takes the mark back: the command got no permit.
func (t *Task) Unsend() {
	t.Card.Command, t.Card.Control = t.beforeSend.Command, t.beforeSend.Control
	t.commanding = false
}

// Sent records the carrier's answer to the send.
func (t *Task) Sent(answer card.Answer, words string, now time.Time) {
	command, control := &t.Card.Command, &t.Card.Control
	command.Answer, command.Error = answer, card.CleanText(words)
	if control.LastSentAt = now; answer == card.TurnedAway {
		control.LastSentAt = t.beforeSend.Control.LastSentAt
	}
	control.Unsettled[command.Action] = t.beforeSend.Control.Unsettled[command.Action]
	if answer == card.Unanswered {
		control.Unsettled[command.Action] = now.Add(t.rules.CommandSettle)
	}
}

// ReadsBack reports whether the task is to read the status for its command.
func (t *Task) ReadsBack() bool {
	return t.commanding && (t.Card.Command.Sends > 0 || t.Card.Command.Look)
}

// Finish lays the task's findings over c, the card as it is now, by the rules as
// they are now. It reports whether PostgreSQL must hear of the change.
func (t *Task) Finish(r *Rules, c *card.Card, now time.Time) (notable bool) {
	before := *c
	c.Absorb(&t.Card)
	c.MSISDN = cmp.Or(c.MSISDN, t.Card.MSISDN)
	c.RefusedAt = t.Card.RefusedAt
	c.BytesPerHour = r.latestRate(&before, c)
	for check := range t.done.All() {
		serve(&c.Wants[check], t.Card.Attempts[check].StartedAt)
	}
	same := c.Command.ID == t.Card.Command.ID && c.Command.State.Open()
	if t.beforeSend != nil {
		c.Control.LastSentAt, c.Control.Unsettled = t.Card.Control.LastSentAt, t.Card.Control.Unsettled
		// What a carrier has accepted, but not yet done, may land late too.
		sent := &t.Card.Command
		if sent.Answer == card.Accepted && (t.statusReadAt.IsZero() || t.Card.Values.Status != sent.Action.Goal()) {
			c.Control.Unsettled[sent.Action] = card.Later(c.Control.Unsettled[sent.Action], c.Control.LastSentAt.Add(r.CommandSettle))
		}
		if same {
			c.Command = t.Card.Command
		}
	}
	switch {
	case !same || !t.commanding:
	case c.Command.Sends > 0:
		r.judge(c, t.statusReadAt, now)
	case c.Command.Look && t.done.Has(card.CheckStatus):
		r.look(c, t.statusReadAt, now)
	case !now.Before(c.Command.Deadline):
		expire(&c.Command)
	}
	if t.done.Has(card.CheckProtect) && !t.statusReadAt.IsZero() {
		r.protect(c)
	}
	return r.notable(&before, c)
}

func (r *Rules) notable(before, after *card.Card) bool {
	for check := range card.Check(card.NumChecks) {
		if !before.Values.Same(&after.Values, check) || before.Attempts[check].Failure.Count != after.Attempts[check].Failure.Count {
			return true
		}
	}
	if before.Command != after.Command || before.Control != after.Control || before.MSISDN != after.MSISDN {
		return true
	}
	// The same figure in a new cycle is news too.
	from, to := before.ValueTime(card.CheckUsage), after.ValueTime(card.CheckUsage)
	return to.After(from) && from.Before(r.CycleStart(to))
}

package card

import "time"

// Action is what a command does to a card.
type Action uint8

// The actions. The numbers are those of the API's CommandAction.
const (
	NoAction Action = iota
	Stop
	Resume
)

func (a Action) String() string { return [...]string{"none", "stop", "resume"}[a] }

// Opposite is the action that undoes a.
func (a Action) Opposite() Action { return [...]Action{NoAction, Resume, Stop}[a] }

// Goal is the status that shows the action to have taken effect.
func (a Action) Goal() Status { return [...]Status{StatusUnknown, StatusSuspended, StatusActive}[a] }

// CommandState is how far a command has come.
type CommandState uint8

// The states. The numbers are those of the API's CommandState.
const (
	Pending CommandState = iota + 1
	Sent
	Confirmed
	Failed
	Superseded
	Cancelled
)

// Open reports whether the command has yet to end.
func (s CommandState) Open() bool { return s == Pending || s == Sent }

// Answer is what came of a command's latest send.
type Answer uint8

// The answers.
const (
	// Unanswered is a send whose outcome is unknown, or no send at all.
	Unanswered Answer = iota
	Accepted
	// TurnedAway is a send that was throttled, or never got as far as the card.
	TurnedAway
	Refused
	RefusedForGood
)

// Command is a card's latest stop or resume. The zero value is no command.
type Command struct {
	ID       string
	Action   Action
	Bulk     bool
	IssuedAt time.Time
	Deadline time.Time

	State  CommandState
	Sends  int
	Answer Answer
	Error  string
	// Look asks for a read before the first send. If that agrees already, the command is confirmed unsent.
	Look bool
	// Resend is set once a read has shown that the latest send did not work.
	Resend bool
	// Rounds counts the tasks that left the command open, and spaces the next.
	Rounds int
	NextAt time.Time
}

// Control is what a card remembers across commands.
type Control struct {
	LastSentAt time.Time
	// Unsettled holds, by Action, until when a send without an answer may still land.
	Unsettled [3]time.Time
	// Confirmed is the last confirmed action: what protect compares with.
	Confirmed   Action
	ConfirmedAt time.Time
	Drifted     bool
}

// AbsorbConfirmation takes other's confirmed action if it is the later. Drift is then judged afresh.
func (c *Control) AbsorbConfirmation(other *Control) {
	if other.ConfirmedAt.After(c.ConfirmedAt) {
		c.Confirmed, c.ConfirmedAt, c.Drifted = other.Confirmed, other.ConfirmedAt, false
	}
}

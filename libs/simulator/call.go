package simulator

import (
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Kind is what a call asks for. A check's or an action's name is its Kind.
type Kind string

// The kinds. A call that answers several checks has the kind of the first.
const (
	Status   Kind = "card_status"
	Usage    Kind = "carddata"
	Realname Kind = "realname"
	Package  Kind = "package"
	Stop     Kind = "stop"
	Resume   Kind = "resume"
	Login    Kind = "login"
	// Lookup asks for a card's other identifier.
	Lookup Kind = "lookup"
)

var (
	reads     = []Kind{Status, Usage, Realname, Package}
	cardKinds = append([]Kind{Stop, Resume, Lookup}, reads...)
)

func (k Kind) action() card.Action {
	switch k {
	case Stop:
		return card.Stop
	case Resume:
		return card.Resume
	default:
		return card.NoAction
	}
}

// Outcome is what the carrier made of a call.
type Outcome string

// The outcomes.
const (
	// Answered may still hold cards that failed.
	Answered     Outcome = "answered"
	Throttled    Outcome = "throttled"
	Unauthorized Outcome = "unauthorized"
	Malformed    Outcome = "malformed"
	CallFailed   Outcome = "call_failed"
	Down         Outcome = "down"
	Hung         Outcome = "hung"
)

// Call is one request, as the carrier saw it.
type Call struct {
	Start time.Time `json:"start"`
	// End is when the reply left or the caller hung up. It is zero until then.
	End       time.Time `json:"end,omitzero"`
	Kind      Kind      `json:"kind"`
	ICCIDs    []string  `json:"iccids,omitempty"`
	CommandID string    `json:"command_id,omitempty"`
	Outcome   Outcome   `json:"outcome"`
	// Failed holds the cards that an answered call refused or left out.
	Failed []string `json:"failed,omitempty"`
	// HungUp says that the caller left before the reply.
	HungUp bool `json:"hung_up,omitempty"`
}

// Served reports whether the call has ended with the card's value sent, or its
// command accepted.
func (c Call) Served(iccid string) bool {
	return c.Outcome == Answered && !c.End.IsZero() && !c.HungUp &&
		slices.Contains(c.ICCIDs, iccid) && !slices.Contains(c.Failed, iccid)
}

// Stall is a time in which the simulator was not scheduled, so that calls may
// seem to have come later, and closer together, than they did.
type Stall struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

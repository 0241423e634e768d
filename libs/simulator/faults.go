package simulator

import (
	"slices"
	"time"
)

// Behaviour is how the whole account behaves. Zero values set no limit.
type Behaviour struct {
	Latency time.Duration
	// Limit is the most calls admitted in a sliding second. Others are throttled.
	Limit int
	// MaxConcurrent is the most calls admitted at one time. Others are throttled.
	MaxConcurrent int
	// RetryAfter is told to throttled callers, rounded up to seconds.
	RetryAfter time.Duration
	// BatchLimit is the most cards in a call, if lower than the format's own.
	BatchLimit int
	// CommandGap is how long after a card's change its commands are too soon.
	CommandGap time.Duration
	// AllValues makes the http format give every value, not just the one asked for.
	AllValues bool

	// Hang leaves every call unanswered until its caller hangs up.
	Hang bool
	// Down answers every call with HTTP 503.
	Down              bool
	RefuseCredentials bool
}

// Behaviour gives the behaviour in force.
func (s *Simulator) Behaviour() Behaviour {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.behaviour
}

// Adjust changes the behaviour, for the calls that arrive afterwards.
func (s *Simulator) Adjust(change func(*Behaviour)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.behaviour)
}

// Effect is what a fault does.
type Effect string

// The effects.
const (
	// Fail gives the card an error, or refuses its command, with a code that no
	// connector knows.
	Fail Effect = "fail"
	// Unknown answers that there is no such card, which is final for a command.
	Unknown Effect = "unknown"
	// TooSoon refuses a command as following another too closely.
	TooSoon Effect = "too_soon"
	// Omit leaves the card out of the reply. A command is accepted, and dropped.
	Omit Effect = "omit"
	// FailCall answers any call that holds the card with HTTP 500.
	FailCall Effect = "fail_call"
	// Hang leaves any call that holds the card unanswered. A command is dropped.
	Hang Effect = "hang"
	// LandLate is Hang, but a command takes effect Fault.Delay after it arrived.
	LandLate Effect = "land_late"
)

var effects = []Effect{Fail, Unknown, TooSoon, Omit, FailCall, Hang, LandLate}

// Fault is something wrong with a card. Of those that match, the first added applies.
type Fault struct {
	// ICCID is empty for every card.
	ICCID string
	// Kind is empty for every kind of call.
	Kind   Kind
	Effect Effect
	Delay  time.Duration
	// Times is how often the fault applies before it is gone. Zero is for ever.
	Times int
}

// AddFault adds a fault.
func (s *Simulator) AddFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
}

// ClearFaults removes the faults that were added for these ICCIDs, or all
// faults if none is given. The Behaviour stays.
func (s *Simulator) ClearFaults(iccids ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = slices.DeleteFunc(s.faults, func(f Fault) bool {
		return len(iccids) == 0 || slices.Contains(iccids, f.ICCID)
	})
}

// takeFault spends one use of the card's fault. It is the zero Fault if there is none.
func (s *Simulator) takeFault(iccid string, o *order) Fault {
	for i, f := range s.faults {
		if (f.ICCID != "" && f.ICCID != iccid) || (f.Kind != "" && f.Kind != o.kind && !slices.Contains(o.also, f.Kind)) {
			continue
		}
		if f.Times == 1 {
			s.faults = slices.Delete(s.faults, i, i+1)
		} else if f.Times > 1 {
			s.faults[i].Times--
		}
		return f
	}
	return Fault{}
}

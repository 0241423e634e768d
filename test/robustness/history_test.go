package robustness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
)

const (
	// firstUsage is what the carrier starts with. Each step adds one.
	firstUsage = 1000
	// importedUsage is a figure from before the run, which traffic keeps offering.
	importedUsage = 1
)

// A history is all that was seen of a run from outside. The checkers know nothing else.
type history struct {
	Began time.Time
	// Categories and FirstHomes cover the cards that traffic changes.
	Categories, FirstHomes map[string]string

	Rounds  []round
	Faults  []outage
	Ops     []op
	Samples []sample
	Events  []*pb.Event

	Carrier, Slow simulator.Record
	// Arrivals holds when each account's calls reached the carrier.
	Arrivals map[string][]time.Time
	// UsageSteps holds when the carrier changed to each figure.
	UsageSteps []span
}

type span struct{ From, To time.Time }

func (s span) touches(o span) bool      { return !s.From.After(o.To) && !o.From.After(s.To) }
func (s span) has(t time.Time) bool     { return s.touches(span{t, t}) }
func (s span) length() time.Duration    { return s.To.Sub(s.From) }
func (s span) and(d time.Duration) span { return span{s.From, s.To.Add(d)} }

// A round is some faults, a recovery, and a calm spell that ends in a census.
type round struct {
	Began, Healed time.Time
	Calm          span
	Census        census
}

func (r round) span() span { return span{r.Began, r.Census.At} }

type census struct {
	At       time.Time
	Cards    map[string]*pb.Card
	Commands []*pb.Command
	// Statuses are the carrier's.
	Statuses map[string]pb.CardStatus
}

// An outage is a fault as it happened.
type outage struct {
	span
	Name string
	Harm harm
}

// A harm is a kind of fault for which the promises state a limit.
type harm int

const (
	harmless harm = iota
	// losesRedis loses what Redis had.
	losesRedis
	// rewindsPostgres undoes what was committed during the outage, and has Redis loaded again.
	rewindsPostgres
	freezesExecutor
)

type opKind string

const (
	opRequest opKind = "request"
	opCommand opKind = "command"
	opMove    opKind = "move"
	opImport  opKind = "import"
	opDelete  opKind = "delete"
	opOldData opKind = "old value"
	opConfig  opKind = "config"
)

// An op is one API call's dealings with one card. If it has an error it may still have happened.
type op struct {
	span
	Kind  opKind
	ICCID string
	Err   error
	// Home is the account that a move or an import names.
	Home    string
	Outcome pb.CheckOutcome
	Command *pb.Command
}

func (o op) queued() bool {
	return o.Outcome == pb.CheckOutcome_CHECK_OUTCOME_QUEUED || o.Outcome == pb.CheckOutcome_CHECK_OUTCOME_MERGED
}

// A sample is what the stats said of the busy account.
type sample struct {
	At time.Time
	// Fine is false if they gave a cause for trouble, or an error.
	Fine bool
}

// harmed reports whether an outage of a kind, or the time just after it, touches a span.
func (h *history) harmed(kind harm, after time.Duration, s span) bool {
	return slices.ContainsFunc(h.Faults, func(f outage) bool { return f.Harm == kind && f.and(after).touches(s) })
}

// did reports whether an op on a card was tried in a span.
func (h *history) did(iccid string, s span, kinds ...opKind) bool {
	return slices.ContainsFunc(h.Ops, func(o op) bool { return o.ICCID == iccid && slices.Contains(kinds, o.Kind) && o.touches(s) })
}

// starved is how much of a span the machine did not run the carrier, and so perhaps not simpoll.
func (h *history) starved(s span) (total time.Duration) {
	for _, stall := range h.Carrier.Stalls {
		if s.touches(span{stall.Start, stall.End}) {
			total += stall.End.Sub(stall.Start)
		}
	}
	return total
}

// A breach is a broken promise.
type breach struct {
	ICCID string
	At    time.Time
	What  string
}

func breachf(iccid string, at time.Time, format string, args ...any) breach {
	return breach{iccid, at, fmt.Sprintf(format, args...)}
}

// timeline words what happened to a breach's card, and to the installation, in and just before its round.
func (h *history) timeline(b breach) string {
	type line struct {
		at   time.Time
		text string
	}
	var lines []line
	window := span{b.At.Add(-20 * time.Second), h.Carrier.To}
	add := func(iccid string, at time.Time, format string, args ...any) {
		if iccid == b.ICCID && window.has(at) {
			lines = append(lines, line{at, fmt.Sprintf(format, args...)})
		}
	}
	add(b.ICCID, b.At, "BREACH   %s", b.What)
	for _, f := range h.Faults {
		add(b.ICCID, f.From, "fault    %s", f.Name)
		add(b.ICCID, f.To, "healed   %s", f.Name)
	}
	for _, o := range h.Ops {
		add(o.ICCID, o.From, "api      %s %s%s %s took %s, error %v", o.Kind, o.Home, o.Command.GetId(), o.Outcome, o.length().Round(time.Millisecond), o.Err)
	}
	for _, call := range h.Carrier.For(b.ICCID).Calls {
		add(b.ICCID, call.Start, "carrier  %s %s %s, served %t, took %s", call.Kind, call.CommandID, call.Outcome, call.Served(b.ICCID), call.End.Sub(call.Start).Round(time.Millisecond))
	}
	for _, e := range h.Events {
		add(e.GetIccid(), e.GetOccurredAt().AsTime(), "event    %s in %s: %v to %v %s %s", e.GetType(), e.GetAccount(), e.GetOld(), e.GetNew(), e.GetCommand().GetId(), e.GetCommand().GetState())
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&text, "%9.3f %s\n", l.at.Sub(h.Began).Seconds(), l.text)
	}
	return text.String()
}

package schedule

import (
	"context"
	"fmt"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/queue"
)

// State is an account's, in the order of what would have to change first for it to poll freely.
type State struct {
	State pb.AccountState
	Cause string
	// Holds says that not even requests are served.
	Holds bool
}

const (
	// Results that wait for longer than this mean that something is wrong.
	journalPatience = time.Minute
	// The limiter's own late start is shorter than this.
	longHold       = 2 * time.Second
	firstProbeTime = time.Second
)

// Processes are those that are alive.
type Processes struct{ Dispatchers, Executors []keyspace.Process }

// Processes reads the heartbeats.
func (s *Schedule) Processes(ctx context.Context) (p Processes, err error) {
	if p.Dispatchers, err = keyspace.Dispatchers.Alive(ctx, s.Redis); err == nil {
		p.Executors, err = keyspace.Executors.Alive(ctx, s.Redis)
	}
	return p, err
}

// Inspection is all that Redis says of an account.
type Inspection struct {
	State
	Survey queue.Survey
	Head   *queue.Head
}

// Fleeting reports whether what holds the account often ends in a moment: a
// missing process, or trouble that the first probe may find to be one card's.
func (i *Inspection) Fleeting() bool {
	health := &i.Survey.Limiter.Health
	return i.State.State == pb.AccountState_ACCOUNT_STATE_STALLED || health.Closed() && i.Survey.Now.Sub(health.Since) < firstProbeTime
}

// Inspect looks at one account.
func (s *Schedule) Inspect(ctx context.Context, account string) (Inspection, error) {
	alive, err := s.Processes(ctx)
	if err != nil {
		return Inspection{}, err
	}
	return s.InspectAmong(ctx, account, alive)
}

// InspectAmong is Inspect for a caller who has read the heartbeats.
func (s *Schedule) InspectAmong(ctx context.Context, account string, alive Processes) (i Inspection, err error) {
	q := s.Queue(account)
	if i.Survey, err = q.Look(ctx); err != nil {
		return i, err
	}
	if i.Head, err = q.Head(ctx); err != nil {
		return i, err
	}
	if len(alive.Dispatchers) == 0 {
		i.Survey.Dispatcher = "" // A dead one's lock outlasts its heartbeat.
	}
	i.State = stateOf(&i.Survey, len(alive.Executors), i.Head.JournalLag())
	return i, nil
}

func stateOf(s *queue.Survey, executors int, journalLag time.Duration) State {
	const stalled = pb.AccountState_ACCOUNT_STATE_STALLED
	quotaLeft, routineLeft := s.Limiter.QuotaLeft(s.Rules, s.Now)
	health, healthCause := s.Limiter.State(s.Rules)
	if halt, cause := s.Rules.Halt(s.Now); cause != "" {
		return State{halt, cause, true}
	}
	switch {
	case s.Dispatcher == "":
		return State{stalled, "no dispatcher has taken the account", true}
	case executors == 0:
		return State{stalled, "no executor is alive", true}
	case s.Stall != "":
		return State{stalled, "the dispatcher cannot hand out work: " + s.Stall, true}
	case s.Limiter.Health.Closed():
		return State{health, healthCause, true}
	case s.Limiter.HoldUntil.Sub(s.Now) > longHold:
		until := s.Limiter.HoldUntil.UTC().Format(time.RFC3339)
		return State{pb.AccountState_ACCOUNT_STATE_THROTTLED, "the carrier has asked for no calls until " + until, true}
	case !quotaLeft:
		return State{pb.AccountState_ACCOUNT_STATE_QUOTA_SPENT, "the daily or monthly quota is spent", true}
	case s.Loading:
		return State{pb.AccountState_ACCOUNT_STATE_LOADING, "the schedule is being loaded from PostgreSQL", false}
	case s.JournalFull():
		return State{stalled, "routine polling waits for PostgreSQL to store its results", false}
	case !routineLeft:
		return State{pb.AccountState_ACCOUNT_STATE_QUOTA_SPENT, "only the quota's reserve for commands and requests is left", false}
	case healthCause != "":
		return State{health, healthCause, false}
	case journalLag > journalPatience:
		return State{stalled, fmt.Sprintf("results have waited %s for PostgreSQL", journalLag.Round(time.Second)), false}
	}
	return State{State: pb.AccountState_ACCOUNT_STATE_HEALTHY}
}

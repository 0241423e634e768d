package schedule

import (
	"fmt"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/queue"
)

// State is an account's, in the order of what would have to change first for it to poll freely.
type State struct {
	State pb.AccountState
	Cause string
	// Holds says that not even requests are served.
	Holds bool
}

// Results that wait for longer than this mean that something is wrong.
const journalPatience = time.Minute

// StateOf words a survey. executors is how many are alive.
func StateOf(s *queue.Survey, executors int) State {
	const stalled = pb.AccountState_ACCOUNT_STATE_STALLED
	quotaLeft, routineLeft := s.Limiter.QuotaLeft(s.Rules, s.Now)
	health, healthCause := s.Limiter.Health.State(s.Rules)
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
	}
	return State{State: pb.AccountState_ACCOUNT_STATE_HEALTHY}
}

// WithJournalLag turns a healthy state into a stall if results have long gone unstored.
func (s State) WithJournalLag(lag time.Duration) State {
	if s.State == pb.AccountState_ACCOUNT_STATE_HEALTHY && lag > journalPatience {
		return State{State: pb.AccountState_ACCOUNT_STATE_STALLED, Cause: fmt.Sprintf("results have waited %s for PostgreSQL", lag.Round(time.Second))}
	}
	return s
}

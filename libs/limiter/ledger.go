package limiter

import (
	"context"
	"encoding/json"
	"math"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/policy"
)

// Ledger is what the limiter keeps in Redis beside its pace.
type Ledger struct {
	Health Health
	// LastError is that of the latest call that failed whole.
	LastError string
	// Spent is the day's and the month's.
	Spent [2]Spent
}

// Spent is the permits taken in the period that began at Start.
type Spent struct {
	Start time.Time
	Count int64
}

// In is the count for a quota's period.
func (s Spent) In(quota policy.Quota) int64 {
	if s.Start.Before(quota.Start) {
		return 0
	}
	return s.Count
}

// ParseLedger reads the limiter's fields health, last_error, day, day_used, month and month_used.
func ParseLedger(fields *keyspace.Reply) Ledger {
	var ledger Ledger
	if health := fields.Text(); health != "" {
		_ = json.Unmarshal([]byte(health), &ledger.Health) // Failures would soon show again.
	}
	ledger.LastError = fields.Text()
	for i := range ledger.Spent {
		ledger.Spent[i] = Spent{time.Unix(fields.Int(), 0), fields.Int()}
	}
	return ledger
}

// State words the health, with the error behind any trouble.
func (l *Ledger) State(rules *policy.Rules) (state pb.AccountState, cause string) {
	if state, cause = l.Health.State(rules); l.Health.Closed() && l.LastError != "" {
		cause += "; the last error: " + l.LastError
	}
	return state, cause
}

// QuotaLeft reports whether the quotas allow another call at all, and another routine one.
func (l *Ledger) QuotaLeft(rules *policy.Rules, now time.Time) (some, routine bool) {
	some, routine = true, true
	for i, quota := range rules.Quotas(now) {
		if spent := l.Spent[i].In(quota); quota.Total > 0 {
			some, routine = some && spent < quota.Total, routine && spent < quota.Routine
		}
	}
	return some, routine
}

// RoutineRate is the calls a second that spread what is left of the quotas
// evenly over the time that is left. It is infinite without a quota.
func (l *Ledger) RoutineRate(rules *policy.Rules, now time.Time) float64 {
	rate := math.Inf(1)
	for i, quota := range rules.Quotas(now) {
		if quota.Total > 0 {
			rate = min(rate, float64(quota.Routine-l.Spent[i].In(quota))/quota.End.Sub(now).Seconds())
		}
	}
	return rate
}

// Recount raises the quotas' counts, after Redis may have lost some.
func Recount(ctx context.Context, account keyspace.Account, spent [2]Spent) error {
	_, err := account.Run(ctx, recountScript, spent[0].Start.Unix(), spent[0].Count, spent[1].Start.Unix(), spent[1].Count)
	return err
}

// Survey is the line at an account's limiter.
type Survey struct {
	Ledger
	// Asking counts the calls that have no permit yet, or are expected of leases not yet acquired.
	Asking, UrgentAsking int
	LastPermit           time.Time
	HoldUntil            time.Time
}

// Line is how many calls are waiting, those with a permit for a later moment included.
func (s *Survey) Line(spacing time.Duration, now time.Time) int {
	if ahead := s.LastPermit.Sub(now); ahead > 0 {
		return s.Asking + int(ahead/spacing) + 1
	}
	return s.Asking
}

// NextPermit is the soonest moment that a new call could get.
func (s *Survey) NextPermit(spacing time.Duration) time.Time {
	if next := s.LastPermit.Add(spacing); next.After(s.HoldUntil) {
		return next
	}
	return s.HoldUntil
}

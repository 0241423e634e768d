// Package policy decides what is due, and what a result means. Its functions
// are pure: they do no I/O, and are told the time.
package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Rules are all that scheduling one account depends on. They are never changed once made.
type Rules struct {
	Settings
	Calendar
	// Stamp names this version of the rules in Redis.
	Stamp   string
	Account string
	Paused  bool
	// ModeChangedAt ends the life of earlier commands, and of what they confirmed.
	ModeChangedAt      time.Time
	CredentialsVersion int64

	QPS           float64
	Guard         time.Duration
	MaxConcurrent int
	DailyQuota    int64
	MonthlyQuota  int64
	QuotaReserve  float64

	BatchSize     int
	ExecutionCap  int
	MaxInFlight   int
	PriorityShare float64

	// Configs are in order of strength.
	Configs []Config
	// Offered holds the checks that the connector can make, and Reads their calls.
	Offered   card.Checks
	Reads     [card.NumChecks]Read
	Freshness time.Duration

	CommandGap    time.Duration
	CommandSettle time.Duration
	AfterCommand  Scene
}

// Read is the call behind a check.
type Read struct {
	BatchSize int
	Settles   card.Checks
}

// maxDefaultGroups bounds the memory that an untuned account of very high qps can take.
const maxDefaultGroups = 20_000

// NewRules parses an account's rules.
func NewRules(source *pb.AccountRules) (*Rules, error) {
	account, params := source.GetAccount(), source.GetParams()
	settings, err := ParseSettings(source.GetSettings())
	if err != nil {
		return nil, err
	}
	calendar, err := NewCalendar(account)
	if err != nil {
		return nil, err
	}
	calendar.quietBefore = inSeconds(source.GetQuietBeforeTurnSeconds())
	calendar.quietAfter = inSeconds(source.GetQuietAfterTurnSeconds())
	r := &Rules{
		Settings:           settings,
		Calendar:           calendar,
		Account:            account.GetId(),
		Paused:             account.GetPaused(),
		ModeChangedAt:      card.TimeFromProto(source.GetModeChangedAt()),
		CredentialsVersion: source.GetCredentialsVersion(),
		QPS:                account.GetQps(),
		Guard:              time.Duration(account.GetGuardMs()) * time.Millisecond,
		MaxConcurrent:      int(account.GetMaxConcurrentCalls()),
		DailyQuota:         account.GetDailyQuota(),
		MonthlyQuota:       account.GetMonthlyQuota(),
		QuotaReserve:       account.GetQuotaReserve(),
		BatchSize:          int(account.GetBatchSize()),
		PriorityShare:      params.GetPriorityShare(),
		Freshness:          inSeconds(source.GetFreshnessSeconds()),
		CommandGap:         inSeconds(account.GetMinCommandGapSeconds()),
		CommandSettle:      inSeconds(account.GetCommandSettleSeconds()),
		AfterCommand: Scene{
			Checks:       card.ChecksFromProto(source.GetAfterCommandChecks()),
			ConfirmDelay: inSeconds(source.GetAfterCommandDelaySeconds()),
		},
	}
	groups := int(min(math.Ceil(r.QPS*r.StepTimeout.Seconds()), maxDefaultGroups))
	r.ExecutionCap = cmp.Or(int(params.GetExecutionCap()), max(groups, 2)*r.BatchSize)
	r.MaxInFlight = cmp.Or(int(params.GetMaxInFlight()), r.ExecutionCap)
	for _, read := range source.GetReads() {
		check := card.CheckFromProto(read.GetCheck())
		r.Offered.Add(check)
		r.Reads[check] = Read{min(int(read.GetBatchSize()), r.BatchSize), card.ChecksFromProto(read.GetSettles())}
	}
	if r.Offered.Has(card.CheckStatus) {
		r.Offered.Add(card.CheckProtect)
		r.Reads[card.CheckProtect] = r.Reads[card.CheckStatus]
	}
	for _, config := range source.GetConfigs() {
		r.Configs = append(r.Configs, NewConfig(config))
	}
	slices.SortFunc(r.Configs, compareStrength)
	return r, nil
}

// GroupSize is how many cards run their steps together.
func (r *Rules) GroupSize() int { return min(r.BatchSize, r.ExecutionCap, r.MaxInFlight) }

// Spacing is the time between permits at a rate.
func (r *Rules) Spacing(qps float64) time.Duration {
	return time.Duration(math.Ceil(float64(time.Second+r.Guard) / qps))
}

// PermitWait is how long a call waits for its permit. It leaves room for one
// spacing, or a slow account's tasks would never get past their first step.
func (r *Rules) PermitWait() time.Duration { return r.WaitTimeout + r.Spacing(r.QPS) }

// TaskTime is the sum of a task's waits and timeouts: those of its checks, and of a command.
func (r *Rules) TaskTime() time.Duration {
	return (card.NumChecks + 1) * (r.PermitWait() + r.StepTimeout)
}

// Halt says why users have ordered the account to make no calls now. It is
// unspecified if they have not.
func (r *Rules) Halt(now time.Time) (state pb.AccountState, cause string) {
	switch {
	case r.Legacy:
		return pb.AccountState_ACCOUNT_STATE_LEGACY, "the scheduler is in legacy mode"
	case r.Paused:
		return pb.AccountState_ACCOUNT_STATE_PAUSED, "an operator has paused the account"
	case r.InMaintenance(now):
		return pb.AccountState_ACCOUNT_STATE_MAINTENANCE, "the account is in its maintenance window"
	}
	return pb.AccountState_ACCOUNT_STATE_UNSPECIFIED, ""
}

// Halted reports whether there is a Halt.
func (r *Rules) Halted(now time.Time) bool {
	_, cause := r.Halt(now)
	return cause != ""
}

// Quota is a daily or monthly allowance of calls.
type Quota struct {
	// Total is 0 for no limit. Routine is the part that routine polling may use.
	Total, Routine int64
	Start, End     time.Time
}

// HasQuota reports whether the account has a daily or a monthly quota.
func (r *Rules) HasQuota() bool { return r.DailyQuota > 0 || r.MonthlyQuota > 0 }

// Quotas are the day's and the month's, in that order.
func (r *Rules) Quotas(now time.Time) [2]Quota {
	year, month, day := now.In(r.Location).Date()
	quota := func(total int64, start, end time.Time) Quota {
		return Quota{total, total - int64(math.Ceil(float64(total)*r.QuotaReserve-1e-9)), start, end}
	}
	return [2]Quota{
		quota(r.DailyQuota, r.midnight(year, month, day), r.midnight(year, month, day+1)),
		quota(r.MonthlyQuota, r.midnight(year, month, 1), r.midnight(year, month+1, 1)),
	}
}

func inSeconds(n int32) time.Duration { return time.Duration(n) * time.Second }

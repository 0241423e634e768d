package doctor

import (
	"context"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/webhooks"
)

// settings looks for those that are each in range, but do not work well together.
func (e *exam) settings(snapshot *catalog.Snapshot) {
	const subject = "settings"
	s, before := snapshot.Settings, len(e.findings)
	if s.Legacy {
		e.warn(subject, "When the other scheduler has stopped, set "+policy.ModeKey+" to carrier.", "the mode is legacy, so simpoll polls nothing")
	}
	if !s.CommandsEnabled {
		e.warn(subject, "Set polling.stop_resume.queue_enabled to true.", "stops and resumes are refused, automatic ones too")
	}
	if s.WarnPercent >= s.LimitPercent {
		e.warn(subject, "Set polling.usage.warn_percent below polling.usage.limit_percent.",
			"the usage warning, at %d%%, does not come before the limit, at %d%%", s.WarnPercent, s.LimitPercent)
	}
	if s.CommandDeadline < s.WaitTimeout+s.StepTimeout {
		e.warn(subject, "Raise polling.stop_resume.deadline_seconds.", "a command has %v, but one try may take %v", s.CommandDeadline, s.WaitTimeout+s.StepTimeout)
	}
	if s.Retention < time.Hour {
		e.warn(subject, "Raise polling.events.retention_seconds.", "events are kept for %v, so a reader or webhook that is away for longer misses some", s.Retention)
	}
	if len(e.findings) == before {
		e.ok(subject, "the system configs agree")
	}
}

func (e *exam) accountSettings(account *catalog.Account, stats *pb.AccountStats, redisRoundTrip time.Duration) {
	const subject = "settings"
	r := account.Rules
	if stats.GetCards() > 0 && stats.GetUnscheduledCards() == stats.GetCards() {
		e.warn(subject, "Add a polling config that matches them.", "none of its %d cards is polled", stats.GetCards())
	}
	if load := stats.GetCapacity().GetLoad(); load > 1 {
		e.warn(subject, "Lengthen the intervals, or raise qps, batch_size or the quota.", "the polling configs ask for %.0f%% of its quota, so intervals stretch", 100*load)
	}
	if r.GroupSize() < r.BatchSize {
		e.warn(subject, "Raise execution_cap and max_in_flight, or set them to 0.", "calls carry %d cards, though batch_size is %d", r.GroupSize(), r.BatchSize)
	}
	if r.CommandGap >= r.CommandDeadline {
		e.warn(subject, "Raise polling.stop_resume.deadline_seconds above min_command_gap_seconds.",
			"a command that waits out the gap of %v has passed its deadline of %v", r.CommandGap, r.CommandDeadline)
	}
	if account.Public.GetAutoStop() && stats.GetCards() > 0 && !slices.ContainsFunc(stats.GetCapacity().GetIntervals(), readsUsage(r)) {
		e.warn(subject, "Give a polling config a carddata interval.", "auto_stop is on, but no card's usage is polled")
	}
	if redisRoundTrip > r.Guard/4 {
		e.warn(subject, "Move Redis nearer, or raise guard_ms.",
			"Redis is %v away, and a permit must be used within %v, so many are forfeited", redisRoundTrip.Round(time.Millisecond), r.Guard/2)
	}
}

func readsUsage(r *policy.Rules) func(*pb.Capacity_Interval) bool {
	return func(interval *pb.Capacity_Interval) bool {
		check := card.CheckFromProto(interval.GetCheck())
		return check == card.CheckUsage || r.Reads[check].Settles.Has(card.CheckUsage)
	}
}

func (e *exam) webhooks(ctx context.Context) {
	troubled, err := webhooks.Table.Select(ctx, e.Pool, "WHERE last_error <> '' AND NOT disabled ORDER BY id")
	if err != nil {
		e.unexamined("webhooks", err)
	}
	for _, webhook := range troubled {
		e.warn("webhooks", "Mend the endpoint, and read the cards again if it missed events. Updating the webhook retries at once, and clears this.",
			"webhook %d: %s", webhook.GetId(), webhook.GetLastError())
	}
}

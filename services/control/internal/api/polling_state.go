package api

import (
	"context"
	"fmt"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

func (a *API) GetPollingState(ctx context.Context, ref *pb.CardRef) (*pb.PollingState, error) {
	iccid, err := parseICCID("iccid", ref.GetIccid())
	if err != nil {
		return nil, err
	}
	var draft *queue.Draft
	if err := a.Schedule.EditAll(ctx, []string{iccid}, func(d *queue.Draft) {
		draft = &queue.Draft{View: d.View, Holder: d.Holder, Card: new(*d.Card)}
		draft.Card.Places = d.Rules.Place(d.Card, d.Now)
	}); err != nil {
		return nil, err
	}
	if draft == nil || !access.ScopeOf(ctx).Has(draft.Rules.Account) {
		return nil, fault.NotFound("card", iccid)
	}
	account, err := a.Schedule.Inspect(ctx, draft.Rules.Account)
	if err != nil {
		return nil, err
	}
	state := describeCard(draft)
	state.WaitingFor = waitingFor(draft, account.State, &account.Survey)
	return state, nil
}

func describeCard(d *queue.Draft) *pb.PollingState {
	c, rules := d.Card, d.Rules
	state := &pb.PollingState{Iccid: c.ICCID, Account: rules.Account}
	for lane, place := range c.Places {
		if !place.Due.IsZero() {
			state.Lanes = append(state.Lanes, &pb.PollingState_LaneEntry{Lane: card.Lane(lane).Proto(), DueAt: card.Timestamp(place.Due)})
		}
	}
	if h := d.Holder; h != nil {
		state.Lease = &pb.PollingState_Lease{Lane: h.Lane.Proto(), ExpiresAt: card.Timestamp(h.ExpiresAt), Running: !h.Since.IsZero()}
	}
	for i := range rules.Configs {
		if matches, _ := rules.Matches(&rules.Configs[i], c); matches {
			state.MatchingConfigIds = append(state.MatchingConfigIds, rules.Configs[i].ID)
		}
	}
	match := rules.Match(c)
	for i, routine := range rules.Schedule(c, d.Now) {
		check, attempt, want := card.Check(i), c.Attempts[i], c.Wants[i]
		state.Checks = append(state.Checks, &pb.PollingState_Check{
			Check: check.Proto(), IntervalSeconds: int32(match.Intervals[check].Seconds()), ConfigId: match.ConfigIDs[check],
			LastCheckedAt: card.Timestamp(attempt.StartedAt), LastSuccessAt: card.Timestamp(attempt.ReadAt),
			NextDueAt:           card.Timestamp(card.Sooner(routine.Due, card.Sooner(want.Since, want.ConfirmAt))),
			ConsecutiveFailures: int32(attempt.Failure.Count), LastError: attempt.Failure.Error,
			RequestedAt: card.Timestamp(want.RequestedAt), ConfirmAt: card.Timestamp(want.ConfirmAt),
			Reason: reasonFor(d, check, routine, &match),
		})
	}
	return state
}

func reasonFor(d *queue.Draft, check card.Check, routine policy.Routine, match *policy.Match) string {
	c := d.Card
	terminated := c.Values.Status == card.StatusTerminated
	configured := fmt.Sprintf("every %s, by config %d", span(match.Intervals[check]), match.ConfigIDs[check])
	switch routine.Reason {
	case policy.NeverRun:
		return "never checked, or not since it failed, so due now; then " + configured
	case policy.NeededToMatch:
		return "read until it is known, because a config's condition needs it"
	case policy.NearLimit:
		return fmt.Sprintf("every %s, because the card is nearing its usage limit; otherwise %s", span(routine.Every), configured)
	case policy.BackingOff:
		failure := c.Attempts[check].Failure
		return fmt.Sprintf("retried %s after failure number %d", span(routine.Due.Sub(failure.At)), failure.Count)
	case policy.OnInterval:
		if terminated {
			return configured + ", and daily at most because the card is terminated"
		}
		return configured
	case policy.NotPolled:
	}
	switch {
	case !d.Rules.Offered.Has(check):
		return "the account's connector does not offer this check"
	case c.Disabled:
		return "polling is off for the card"
	case terminated && check != card.CheckStatus:
		return "the card is terminated"
	}
	return "no matching config sets an interval"
}

func waitingFor(d *queue.Draft, account schedule.State, survey *queue.Survey) string {
	c := d.Card
	switch {
	case d.Holder != nil && d.Holder.Since.IsZero():
		return "an executor to take its task"
	case d.Holder != nil:
		return "its running task to finish"
	case c.Arriving:
		return "its previous account to let go of it"
	}
	var (
		next time.Time
		lane = card.Lane(card.NumLanes)
	)
	for l, place := range c.Places {
		next = card.Sooner(next, place.Due)
		if !place.Due.IsZero() && !place.Due.After(d.Now) {
			lane = min(lane, card.Lane(l))
		}
	}
	switch {
	case next.IsZero() && c.Disabled:
		return "nothing: polling is off for the card"
	case next.IsZero():
		return "nothing: no config gives it an interval, though it can be requested"
	case account.Holds:
		return "its account: " + account.Cause
	case lane == card.NumLanes:
		return "its next due time, in " + span(next.Sub(d.Now))
	case lane == card.CommandLane && !d.Rules.CommandsEnabled:
		return "polling.stop_resume.queue_enabled to be true"
	}
	due := 0
	for _, band := range survey.Bands {
		if band.Head.Band.Lane() == lane {
			due += band.Due
		}
	}
	turn := fmt.Sprintf("its turn in the %s lane, where %d cards are due; it has waited %s", lane, due, span(d.Now.Sub(c.Places[lane].Due)))
	if account.Cause != "" {
		return turn + ", and " + account.Cause
	}
	if rate := survey.Limiter.RoutineRate(d.Rules, d.Now); lane == card.NormalLane && rate < d.Rules.QPS {
		return fmt.Sprintf("%s, and the daily or monthly quota allows %.1f routine calls an hour", turn, rate*time.Hour.Seconds())
	}
	return turn
}

// span words a duration to the second, without its zero parts.
func span(d time.Duration) string {
	text, seconds := "", int(d.Round(time.Second).Seconds())
	for _, unit := range []struct {
		name    string
		seconds int
	}{{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}} {
		if n := seconds / unit.seconds; n > 0 {
			text, seconds = fmt.Sprintf("%s%d%s", text, n, unit.name), seconds%unit.seconds
		}
	}
	if text == "" {
		return "under 1s"
	}
	return text
}

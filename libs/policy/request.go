package policy

import (
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Scene is how one kind of request is treated.
type Scene struct {
	Checks       card.Checks
	ConfirmDelay time.Duration
	Cooldown     time.Duration
	// Bulk requests wait behind all others.
	Bulk bool
}

// NewScene parses a scene.
func NewScene(s *pb.CheckScene) Scene {
	return Scene{
		Checks:       card.ChecksFromProto(s.GetChecks()),
		ConfirmDelay: inSeconds(s.GetConfirmDelaySeconds()),
		Cooldown:     inSeconds(s.GetCooldownSeconds()),
	}
}

// Request records a request on a card. runningSince is when the card's running
// task began, if it has one: what that task has seen may have started already.
func (r *Rules) Request(c *card.Card, scene Scene, now, runningSince time.Time) pb.CheckOutcome {
	checks := scene.Checks & r.Offered
	switch {
	case r.Legacy:
		return pb.CheckOutcome_CHECK_OUTCOME_LEGACY_MODE
	case c.Disabled:
		return pb.CheckOutcome_CHECK_OUTCOME_POLLING_DISABLED
	case checks == 0:
		return pb.CheckOutcome_CHECK_OUTCOME_UNSUPPORTED
	}
	outcome := pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN
	for check := range checks.All() {
		want := &c.Wants[check]
		last := card.Later(want.RequestedAt, c.Attempts[check].StartedAt)
		if scene.Cooldown > 0 && now.Sub(last) < scene.Cooldown {
			// The caller leans on the pending check, so it must not wait with a job's.
			want.Bulk = want.Bulk && scene.Bulk
			if want.ConfirmAt.IsZero() {
				scene.confirm(want, now)
			}
			continue
		}
		if want.RequestedAt.After(runningSince) {
			outcome = min(outcome, pb.CheckOutcome_CHECK_OUTCOME_MERGED)
		} else {
			outcome = pb.CheckOutcome_CHECK_OUTCOME_QUEUED
		}
		if want.Since.IsZero() || want.Bulk && !scene.Bulk {
			want.Since, want.Bulk = now, scene.Bulk
		}
		want.RequestedAt = now
		scene.confirm(want, now)
	}
	return outcome
}

func (s Scene) confirm(want *card.Want, now time.Time) {
	if s.ConfirmDelay > 0 {
		want.ConfirmAt = now.Add(s.ConfirmDelay)
	}
}

// serve clears what a call that started at startedAt has answered. A request
// made after that stays, and so earns exactly one follow-up.
func serve(want *card.Want, startedAt time.Time) {
	if !want.RequestedAt.After(startedAt) {
		*want = card.Want{ConfirmAt: want.ConfirmAt}
	} else if !want.Since.After(startedAt) {
		want.Since = want.RequestedAt
	}
	if !want.ConfirmAt.After(startedAt) {
		want.ConfirmAt = time.Time{}
	}
}

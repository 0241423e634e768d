package planner

import (
	"time"

	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
)

const noCalls = "executors make no calls for what they are offered: " +
	"check that they reach control, nsqd and Redis"

// Progress notices when claims lead to no calls, though every part seems alive.
type Progress struct {
	attempts int64
	// owedSince is when the first claim since the last call was made.
	owedSince time.Time
}

// Stall takes in a survey and whether cards were then claimed. It words the stall, if there is one.
func (p *Progress) Stall(s *queue.Survey, claimed bool) string {
	// A call that cannot connect takes no permit, and is counted only as it fails.
	attempts := s.Counts[limiter.CountCalls] + s.Counts[limiter.CountFailed]
	if attempts != p.attempts || s.HeldCards == 0 && !claimed {
		p.attempts, p.owedSince = attempts, time.Time{}
	}
	switch {
	case p.owedSince.IsZero():
		if claimed {
			p.owedSince = s.Now
		}
	case s.Now.Sub(p.owedSince) > s.Rules.PermitWait()+s.Rules.StepTimeout:
		return noCalls
	}
	return ""
}

package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/libs/limiter"
)

func TestClaimsThatLeadToNoCallsAreAStall(t *testing.T) {
	s, progress := survey(t), &Progress{}
	after := func(d time.Duration, held int, claimed bool) string {
		s.Now, s.HeldCards = s.Now.Add(d), held
		return progress.Stall(s, claimed)
	}
	assert.Empty(t, after(0, 0, true))
	assert.Empty(t, after(s.Rules.StepTimeout, 1, false), "it may be waiting for a slot")
	assert.Equal(t, noCalls, after(time.Minute, 0, true), "the lease expired, and is offered again")

	s.Counts[limiter.CountCalls]++
	assert.Empty(t, after(time.Second, 1, false))
	assert.Empty(t, after(time.Minute, 1, true), "a long call is no stall")
	assert.Empty(t, after(time.Minute, 0, false), "nor is a task that needed none")
}

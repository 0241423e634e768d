package limiter

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simpoll/simpoll/libs/policy"
)

type trial struct {
	*Judge
	rules  policy.Rules
	cards  int
	totals Counts
	now    time.Time
}

func newTrial(qps float64) *trial {
	return &trial{Judge: NewJudge(Health{}, Counts{}), rules: policy.Rules{QPS: qps, CredentialsVersion: 2}, cards: 1000, totals: Counts{}, now: time.Unix(1.8e9, 0)}
}

func (t *trial) after(d time.Duration, more Counts) {
	for name, n := range more {
		t.totals[name] += n
	}
	t.now = t.now.Add(d)
	t.Observe(maps.Clone(t.totals), &t.rules, t.cards, t.now)
}

func TestTheRateSettlesUnderTheCarriersAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		qps := rapid.Float64Range(50, 2000).Draw(t, "qps")
		allowed := qps * rapid.Float64Range(0.3, 0.9).Draw(t, "allowed")
		const step = 250 * time.Millisecond
		trial := newTrial(qps)
		trial.after(0, nil)
		trial.after(time.Second, Counts{CountOK: int64(allowed)})
		var ok, refused, carry float64
		for i := range 4 * 70 {
			rate := trial.RateInForce(&trial.rules)
			taken, excess := min(rate, allowed)/4, max(rate-allowed, 0)/4
			carry += taken
			trial.after(step, Counts{CountOK: int64(carry), CountThrottled: int64(excess + 0.99)})
			if carry -= float64(int64(carry)); i >= 4*10 {
				ok, refused = ok+taken, refused+excess
			}
		}
		require.Less(t, refused/(ok+refused), 0.05)
		require.Greater(t, ok/60, 0.8*allowed)
		trial.after(time.Minute, nil)
		require.Equal(t, qps, trial.RateInForce(&trial.rules))
	})
}

func TestTheBreakerOpensOnlyWhenNearlyEveryCallFails(t *testing.T) {
	trial := newTrial(100)
	for range 100 {
		trial.after(time.Second, Counts{CountSuspect: 70, CountOK: 30})
	}
	assert.False(t, trial.Closed())
	trial.after(time.Second, Counts{CountSuspect: 99, CountOK: 1})
	assert.Equal(t, CarrierDown, trial.Trouble)

	for range 20 {
		trial.Probed(trial.now)
		require.LessOrEqual(t, trial.NextProbe().Sub(trial.now), 30*time.Second)
		trial.after(trial.NextProbe().Sub(trial.now), Counts{CountOK: 1})
	}
	assert.True(t, trial.Confirmed(trial.now), "a late answer to an old call closes nothing")
	trial.after(0, Counts{CountProbeOK: 1})
	assert.False(t, trial.Closed())
}

func TestASmallAccountsBreakerOpensWhenAllItsCardsFail(t *testing.T) {
	for cards, opens := range map[int]bool{1: false, 2: false, 3: true, 7: true} {
		trial := newTrial(100)
		trial.cards = cards
		trial.after(0, Counts{CountSuspect: int64(cards - 1)})
		assert.False(t, trial.Closed(), cards)
		trial.after(0, Counts{CountSuspect: 1})
		assert.Equal(t, opens, trial.Closed(), cards)
	}
}

func TestAFalseAlarmRaisesTheEvidenceNeeded(t *testing.T) {
	trial := newTrial(100)
	trial.after(0, Counts{CountSuspect: failuresToOpen})
	trial.after(time.Second, Counts{CountProbeOK: 1})
	trial.after(time.Second, Counts{CountSuspect: failuresToOpen})
	assert.False(t, trial.Closed())
	trial.after(time.Second, Counts{CountSuspect: failuresToOpen})
	assert.True(t, trial.Closed())
}

func TestOnlyTheCurrentCredentialsCanPauseTheAccount(t *testing.T) {
	trial := newTrial(100)
	trial.after(0, Counts{CountRefusals(1): 500, CountRefusals(2): RefusalsToPause - 1})
	assert.False(t, trial.Closed())
	trial.after(0, Counts{CountRefusals(2): 1})
	assert.Equal(t, CredentialsRefused, trial.Trouble)
	trial.rules.CredentialsVersion++
	trial.after(0, nil)
	assert.False(t, trial.Closed())
}

package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
)

var noon = time.Date(2027, 3, 15, 12, 0, 0, 0, time.UTC)

func survey(t require.TestingT, bands ...queue.BandSurvey) *queue.Survey {
	rules, err := policy.NewRules(&pb.AccountRules{
		Account: &pb.CarrierAccount{Qps: new(100.0), BatchSize: new(int32(1)), GuardMs: new(int32(40))},
		Params:  &pb.PollingCarrierParams{PriorityShare: new(0.5)},
	})
	require.NoError(t, err)
	return &queue.Survey{View: queue.View{Now: noon, Rules: rules, Verified: true}, Bands: bands, Counts: limiter.Counts{}}
}

func band(b card.Band, late time.Duration, due int) queue.BandSurvey {
	return queue.BandSurvey{Head: card.Place{Band: b, Due: noon.Add(-late)}, Cards: due, Due: due}
}

var (
	hourly     = card.NormalBand(time.Hour, false)
	minutely   = card.NormalBand(time.Minute, false)
	firstSweep = card.NormalBand(time.Minute, true)
)

// claimed plans again and again on an unchanging backlog, and gives each band's share of the cards.
func claimed(s *queue.Survey) map[card.Band]float64 {
	p, shares, total := New(s), map[card.Band]float64{}, 0.0
	for range 2000 {
		s.Now = s.Now.Add(10 * time.Millisecond)
		claims, _ := p.Plan(s, 1)
		for _, claim := range claims {
			shares[claim.Bands[0]] += float64(claim.Cards)
			total += float64(claim.Cards)
		}
	}
	for b := range shares {
		shares[b] /= total
	}
	return shares
}

func TestLanesGetTheirShares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		share := rapid.Float64Range(0, 1).Draw(t, "share")
		s := survey(t, band(card.CommandBand, 0, 1e6), band(card.PriorityBand, 0, 1e6), band(hourly, 0, 1e6))
		s.Rules.PriorityShare = share
		got := claimed(s)
		require.InDelta(t, share*0.8, got[card.CommandBand], 0.01)
		require.InDelta(t, share*0.2, got[card.PriorityBand], 0.01)
	})
}

func TestTheBandThatIsLatestForItsIntervalGoesFirst(t *testing.T) {
	assert.Equal(t, 1.0, claimed(survey(t, band(hourly, 2*time.Hour, 1e6), band(minutely, 5*time.Minute, 1e6)))[minutely])
}

func TestAFirstSweepNeitherStarvesNorIsStarved(t *testing.T) {
	assert.InDelta(t, 0.8, claimed(survey(t, band(firstSweep, time.Hour, 1e6), band(minutely, 0, 1e6)))[firstSweep], 0.01)
	assert.InDelta(t, 0.2, claimed(survey(t, band(firstSweep, 0, 1e6), band(minutely, time.Hour, 1e6)))[firstSweep], 0.01)
}

func TestARequestIsClaimedPastALongLineOfRoutineCalls(t *testing.T) {
	request := band(card.PriorityBand, 0, 1)
	request.Ahead = 1
	s := survey(t, request, band(hourly, time.Hour, 1e6))
	s.Limiter.Asking = 200
	claims, _ := New(s).Plan(s, 1)
	require.Len(t, claims, 1)
	assert.Equal(t, limiter.Urgent, claims[0].Rank)
}

func TestWhatHoldsTheNormalLane(t *testing.T) {
	for name, hold := range map[string]func(*queue.Survey){
		"loading":       func(s *queue.Survey) { s.Loading = true },
		"full journal":  func(s *queue.Survey) { s.JournalBytes = 1 << 40 },
		"execution cap": func(s *queue.Survey) { s.HeldCards = s.Rules.ExecutionCap },
		"full line":     func(s *queue.Survey) { s.Limiter.Asking = 5 },
		"Retry-After":   func(s *queue.Survey) { s.Limiter.HoldUntil = noon.Add(time.Minute) },
	} {
		s := survey(t, band(hourly, time.Hour, 1e6))
		claims, _ := New(s).Plan(s, 1)
		require.NotEmpty(t, claims)
		hold(s)
		claims, _ = New(s).Plan(s, 1)
		assert.Empty(t, claims, name)
	}
}

func TestGroupsAreFullUnderBacklog(t *testing.T) {
	s := survey(t, band(minutely, time.Hour, 7), band(hourly, time.Hour, 1e6))
	s.Rules.BatchSize, s.Rules.ExecutionCap = 50, 170
	claims, _ := New(s).Plan(s, 1)
	require.Len(t, claims, 2)
	assert.Equal(t, []card.Band{minutely, hourly}, claims[0].Bands)
	assert.Equal(t, []int{50, 100}, []int{claims[0].Cards, claims[1].Cards})
}

func TestADailyQuotaIsSpreadOverTheDay(t *testing.T) {
	s := survey(t, band(hourly, time.Hour, 1e6))
	s.Rules.DailyQuota, s.Rules.QuotaReserve = 1000, 0.1
	s.Limiter.Spent[0].Start = noon.Add(-12 * time.Hour)
	p, spent := New(s), &s.Limiter.Spent[0].Count
	runUntil := func(end time.Time) {
		for ; s.Now.Before(end); s.Now = s.Now.Add(3 * time.Second) {
			claims, _ := p.Plan(s, 1)
			for _, claim := range claims {
				*spent += int64(claim.Cards)
			}
		}
	}
	runUntil(noon.Add(6 * time.Hour))
	assert.InDelta(t, 450, *spent, 20)
	runUntil(noon.Add(12 * time.Hour))
	assert.InDelta(t, 890, *spent, 10)
}

func TestOnlyAnAccountAtRestHasAHunch(t *testing.T) {
	for name, disturb := range map[string]func(*queue.Survey){
		"paused":          func(s *queue.Survey) { s.Rules.Paused = true },
		"a task runs":     func(s *queue.Survey) { s.HeldCards = 1 },
		"calls wait":      func(s *queue.Survey) { s.Limiter.Asking = 1 },
		"a card is due":   func(s *queue.Survey) { s.Bands = append(s.Bands, band(hourly, 0, 1)) },
		"told to hold on": func(s *queue.Survey) { s.Limiter.HoldUntil = noon.Add(time.Minute) },
	} {
		s := survey(t)
		p := New(s)
		p.Plan(s, 1)
		require.Equal(t, &queue.Claim{Bands: []card.Band{card.PriorityBand}, Cards: 1, GroupSize: 1, Rank: limiter.Urgent}, p.Hunch())
		disturb(s)
		p.Plan(s, 1)
		assert.Nil(t, p.Hunch(), name)
	}
}

func TestAPlannerIsSatedOnlyByUrgentWork(t *testing.T) {
	requests := band(card.PriorityBand, 0, 1000)
	requests.Ahead = 1000
	for want, backlog := range map[bool]queue.BandSurvey{true: requests, false: band(hourly, 0, 1000)} {
		s := survey(t, backlog)
		p := New(s)
		p.Plan(s, 1)
		assert.Equal(t, want, p.Sated())
	}
}

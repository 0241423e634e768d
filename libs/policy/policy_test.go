package policy

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

var noon = time.Date(2027, 3, 15, 12, 0, 0, 0, time.UTC)

// rulesFor makes the rules of an account whose connector offers every check.
func rulesFor(t require.TestingT, adjust func(*pb.AccountRules), configs ...*pb.PollingConfig) *Rules {
	source := &pb.AccountRules{
		Account: &pb.CarrierAccount{Qps: new(10.0), BatchSize: new(int32(50)), CommandSettleSeconds: new(int32(60))},
		Configs: configs,
	}
	for check := range card.CheckProtect {
		source.Reads = append(source.Reads, &pb.AccountRules_Read{Check: check.Proto(), BatchSize: 50})
	}
	if adjust != nil {
		adjust(source)
	}
	rules, err := NewRules(source)
	require.NoError(t, err)
	return rules
}

func every(status, usage int32) *pb.PollingConfig {
	return &pb.PollingConfig{Id: 1, CardStatusCheckInterval: &status, CarddataCheckInterval: &usage}
}

func newCard() *card.Card { return &card.Card{ICCID: "89860400000000000011"} }

func usage(bytes int64) (values card.Values) {
	values.SetUsage(bytes)
	return values
}

func status(s card.Status) (values card.Values) {
	values.SetStatus(s)
	return values
}

// read runs a task that makes one successful call, and reports whether it is worth journaling.
func read(r *Rules, c *card.Card, check card.Check, values card.Values, at time.Time) bool {
	task := r.Begin(c, at)
	task.Succeed(check, values, at)
	return task.Finish(r, c, at)
}

func TestTheStrongestMatchingConfigWinsEachCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var configs []*pb.PollingConfig
		for id := range rapid.Int32Range(0, 6).Draw(t, "configs") {
			config := every(rapid.Int32Range(0, 2).Draw(t, "status"), rapid.Int32Range(0, 2).Draw(t, "usage"))
			config.Id, config.Priority = id+1, new(rapid.Int32Range(0, 2).Draw(t, "priority"))
			config.CardCondition = new(pb.CardCondition(rapid.Int32Range(0, 4).Draw(t, "condition")))
			config.Category = new(rapid.SampledFrom([]string{"", "meter", "car"}).Draw(t, "category"))
			configs = append(configs, config)
		}
		c := newCard()
		c.Category = "meter"
		c.Values.SetStatus(card.StatusSuspended)
		c.Values.SetRealname(true)

		var want *pb.PollingConfig
		for _, config := range configs {
			fits := config.GetCategory() != "car" && config.GetCardCondition() != pb.CardCondition_CARD_CONDITION_ACTIVE &&
				config.GetCardCondition() != pb.CardCondition_CARD_CONDITION_NOT_REAL_NAME
			if fits && config.GetCarddataCheckInterval() > 0 && (want == nil || config.GetPriority() < want.GetPriority()) {
				want = config
			}
		}
		got := rulesFor(t, nil, rapid.Permutation(configs).Draw(t, "order")...).Match(c)
		require.Equal(t, want.GetId(), got.ConfigIDs[card.CheckUsage])
		require.Equal(t, inSeconds(want.GetCarddataCheckInterval()), got.Intervals[card.CheckUsage])
	})
}

func TestAValueThatAConditionNeedsIsReadUntilKnown(t *testing.T) {
	config := every(0, 60)
	config.CardCondition = pb.CardCondition_CARD_CONDITION_REAL_NAME.Enum()
	schedule := rulesFor(t, nil, config).Schedule(newCard(), noon)
	assert.Equal(t, NeededToMatch, schedule[card.CheckRealname].Reason)
	assert.Equal(t, NotPolled, schedule[card.CheckUsage].Reason)

	withoutRealname := rulesFor(t, func(r *pb.AccountRules) { r.Reads = r.Reads[:2] }, config).Schedule(newCard(), noon)
	assert.Equal(t, NotPolled, withoutRealname[card.CheckRealname].Reason)
	assert.Equal(t, NeverRun, withoutRealname[card.CheckUsage].Reason, "such a carrier's cards count as verified")
}

func TestJitterSpreadsConsecutiveCardsWithinFivePercent(t *testing.T) {
	rules := rulesFor(t, nil, every(1000, 0))
	var tenths [10]int
	for i := range 10_000 {
		c := &card.Card{ICCID: fmt.Sprintf("898604%014d", i)}
		read(rules, c, card.CheckStatus, status(card.StatusActive), noon)
		gap := rules.Place(c, noon)[card.NormalLane].Due.Sub(noon).Seconds()
		require.InDelta(t, 1000, gap, 40)
		tenths[int(gap-960)/8]++
	}
	for _, n := range tenths {
		assert.InDelta(t, 1000, n, 150)
	}
}

func TestOnlyNewsIsJournaled(t *testing.T) {
	rules, c := rulesFor(t, nil, every(0, 60)), newCard()
	assert.True(t, read(rules, c, card.CheckUsage, usage(0), noon))
	assert.False(t, read(rules, c, card.CheckUsage, usage(0), noon.Add(time.Hour)))
	assert.True(t, read(rules, c, card.CheckUsage, usage(0), noon.AddDate(0, 1, 0)), "the same figure in a new cycle")
}

func TestCyclesTileTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"UTC", "Asia/Shanghai", "America/Santiago", "America/Havana", "Pacific/Chatham"}).Draw(t, "zone")
		day := rapid.Int32Range(1, 31).Draw(t, "day")
		calendar, err := NewCalendar(&pb.CarrierAccount{TimeZone: &zone, CycleStartDay: &day})
		require.NoError(t, err)
		at := time.Unix(rapid.Int64Range(1.7e9, 2.1e9).Draw(t, "at"), 0)
		start, end := calendar.Cycle(at)
		require.True(t, !at.Before(start) && at.Before(end))
		require.Equal(t, end, calendar.CycleStart(end))
		require.Equal(t, start, calendar.CycleStart(end.Add(-time.Microsecond)))
		lastDay := time.Date(start.Year(), start.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
		require.Equal(t, min(int(day), lastDay), start.Day())
		require.NotEqual(t, start.Day(), start.Add(-time.Second).Day())
	})
}

func TestCyclesOfDay27AndDay31(t *testing.T) {
	start := func(day int32, at string) string {
		calendar, err := NewCalendar(&pb.CarrierAccount{TimeZone: new("Asia/Shanghai"), CycleStartDay: &day})
		require.NoError(t, err)
		instant, err := time.Parse(time.RFC3339, at)
		require.NoError(t, err)
		return calendar.CycleStart(instant).Format(time.RFC3339)
	}
	assert.Equal(t, "2026-12-27T00:00:00+08:00", start(27, "2027-01-26T15:59:59Z"))
	assert.Equal(t, "2027-01-27T00:00:00+08:00", start(27, "2027-01-26T16:00:00Z"))
	assert.Equal(t, "2027-02-28T00:00:00+08:00", start(31, "2027-03-30T00:00:00Z"))
	assert.Equal(t, "2028-01-31T00:00:00+08:00", start(31, "2028-02-28T00:00:00Z"))
}

func TestUsageIsNotReadCloseToTheTurn(t *testing.T) {
	rules := rulesFor(t, func(r *pb.AccountRules) { r.QuietBeforeTurnSeconds, r.QuietAfterTurnSeconds = 600, 900 }, every(0, 60))
	turn := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC)
	c, quiet := newCard(), turn.Add(-5*time.Minute)
	rules.Request(c, Scene{Checks: card.ChecksOf(card.CheckUsage)}, quiet, time.Time{})
	places := rules.Place(c, quiet)
	assert.Equal(t, turn.Add(15*time.Minute), places[card.NormalLane].Due)
	assert.Equal(t, card.Place{Band: card.PriorityBand, Due: turn.Add(15 * time.Minute)}, places[card.PriorityLane])
	assert.Equal(t, NotNeeded, rules.Begin(c, quiet).Need(card.CheckUsage, quiet))

	both := usage(5)
	both.SetStatus(card.StatusActive)
	read(rules, c, card.CheckStatus, both, quiet)
	assert.Equal(t, card.ChecksOf(card.CheckStatus), c.Values.Has, "usage that rides along is dropped")
	assert.Equal(t, Needed, rules.Begin(c, turn.Add(15*time.Minute)).Need(card.CheckUsage, turn.Add(15*time.Minute)))
}

func TestAMaintenanceWindowMaySpanMidnight(t *testing.T) {
	calendar, err := NewCalendar(&pb.CarrierAccount{MaintenanceWindow: new("23:50-00:20")})
	require.NoError(t, err)
	for minute, want := range map[int]bool{-11: false, -10: true, 0: true, 19: true, 20: false} {
		assert.Equal(t, want, calendar.InMaintenance(noon.Add(12*time.Hour+time.Duration(minute)*time.Minute)), minute)
	}
}

func TestACardIsReadSoonerAsItNearsItsLimit(t *testing.T) {
	const limit = 1_000_000
	rules := rulesFor(t, nil, every(0, 6*3600))
	nextAfter := func(hourAgo, now int64) Routine {
		c := newCard()
		c.UsageLimit = limit
		read(rules, c, card.CheckUsage, usage(hourAgo), noon.Add(-time.Hour))
		read(rules, c, card.CheckUsage, usage(now), noon)
		return rules.Schedule(c, noon)[card.CheckUsage]
	}
	assert.Equal(t, OnInterval, nextAfter(0, 0).Reason)
	burning := nextAfter(0, limit/2)
	assert.Equal(t, NearLimit, burning.Reason)
	assert.Less(t, burning.Every, 30*time.Minute, "it has an hour left")
	assert.Equal(t, time.Minute, nextAfter(limit/2, limit-1).Every, "the floor")
	assert.Equal(t, OnInterval, nextAfter(limit/2, limit).Reason, "past its limit there is nothing left to catch")
}

func TestARequestDuringACallEarnsOneFollowUp(t *testing.T) {
	rules, c := rulesFor(t, nil), newCard()
	scene := Scene{Checks: card.ChecksOf(card.CheckStatus)}
	at := func(ms int) time.Time { return noon.Add(time.Duration(ms) * time.Millisecond) }
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_QUEUED, rules.Request(c, scene, at(0), time.Time{}))
	task := rules.Begin(c, at(1))
	task.Succeed(card.CheckStatus, status(card.StatusActive), at(2))
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_QUEUED, rules.Request(c, scene, at(3), at(1)))
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_MERGED, rules.Request(c, scene, at(4), at(1)))
	task.Finish(rules, c, at(5))
	assert.True(t, rules.Place(c, at(5))[card.PriorityLane].Ahead)
	read(rules, c, card.CheckStatus, status(card.StatusActive), at(6))
	assert.Zero(t, rules.Place(c, at(7)))
}

func TestASendWhoseExecutorDiedKeepsTheNextCommandOpen(t *testing.T) {
	rules, c := rulesFor(t, nil), newCard()
	round := func(at time.Time, seen card.Status) bool { return commandRound(rules, c, at, card.Accepted, seen) }
	c.Command = pending(card.Stop)
	rules.MarkSending(c, noon)
	c.Command = pending(card.Resume)
	assert.True(t, round(noon.Add(time.Second), card.StatusActive))
	assert.Equal(t, card.Sent, c.Command.State, "the stop may still land")
	assert.False(t, round(c.Command.NextAt, card.StatusSuspended))
	assert.True(t, round(c.Command.NextAt, card.StatusActive), "it did, so the resume is sent again")
	round(noon.Add(rules.LandingTime()), card.StatusActive)
	assert.Equal(t, card.Confirmed, c.Command.State)
}

func TestDemandCountsOnlyTheCallsThatAreMade(t *testing.T) {
	cohorts := []Cohort{{Cards: 5000}}
	assert.InDelta(t, 1.5, rulesFor(t, nil, every(100, 200)).Capacity(cohorts, noon).GetDemandQps(), 1e-9)
	oneCall := rulesFor(t, func(r *pb.AccountRules) {
		r.Reads[0].Settles = []pb.CheckType{pb.CheckType_CHECK_TYPE_CARDDATA}
		r.Account.DailyQuota = new(int64(43200))
	}, every(100, 200)).Capacity(cohorts, noon)
	assert.InDelta(t, 1, oneCall.GetDemandQps(), 1e-9)
	assert.InDelta(t, 2, oneCall.GetLoad(), 1e-9)
}

func TestEverySettingRefusesNonsense(t *testing.T) {
	previous := ""
	for _, setting := range Registry {
		assert.Greater(t, setting.Key, previous, "lists are paged in key order")
		previous = setting.Key
		for _, bad := range []string{"", "-1", "0", "nonsense", "1e3", "99999999999999999999"} {
			_, err := ParseSettings(map[string]string{setting.Key: bad})
			assert.ErrorContains(t, err, setting.Key)
		}
	}
}

func pending(action card.Action) card.Command {
	return card.Command{ID: action.String(), Action: action, State: card.Pending, IssuedAt: noon, NextAt: noon, Deadline: noon.Add(time.Hour)}
}

// commandRound runs a task on a card's command. A status that is unknown could not be read.
func commandRound(r *Rules, c *card.Card, at time.Time, answer card.Answer, seen card.Status) (sent bool) {
	task := r.Begin(c, at)
	task.TakeCommand()
	if sent = r.ShouldSend(c, at); sent {
		before := *c
		r.MarkSending(c, at)
		task.Sending(&before, c)
		task.Sent(answer, "", at)
	}
	task.Succeed(card.CheckStatus, status(seen), at)
	task.Finish(r, c, at)
	return sent
}

func TestAnAcceptedStopThatHasYetToWorkKeepsAResumeOpen(t *testing.T) {
	for seenFirst, want := range map[card.Status]card.CommandState{card.StatusActive: card.Sent, card.StatusSuspended: card.Confirmed} {
		rules, c := rulesFor(t, nil), newCard()
		c.Command = pending(card.Stop)
		commandRound(rules, c, noon, card.Accepted, card.StatusActive)
		commandRound(rules, c, c.Command.NextAt, card.Accepted, seenFirst)
		c.Command = pending(card.Resume)
		commandRound(rules, c, noon.Add(5*time.Second), card.Refused, card.StatusActive)
		assert.Equal(t, want, c.Command.State, seenFirst)
	}
}

func TestAFinalRefusalEndsACommandWhoseCardCannotBeRead(t *testing.T) {
	rules, c := rulesFor(t, nil), newCard()
	c.Command = pending(card.Stop)
	for range finalReads + 1 {
		require.True(t, c.Command.State.Open())
		commandRound(rules, c, c.Command.NextAt, card.RefusedForGood, card.StatusUnknown)
	}
	assert.Equal(t, card.Failed, c.Command.State)
}

func TestUsageUpToTheTurnBelongsToTheCycleBefore(t *testing.T) {
	rules, c := rulesFor(t, nil), newCard()
	turn, figure := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC), usage(900)
	figure.UsageAsOf = turn
	read(rules, c, card.CheckUsage, figure, turn.Add(time.Hour))
	assert.Equal(t, time.March, rules.CycleStart(c.ValueTime(card.CheckUsage)).Month())
}

func TestACooldownDoesNotDropTheConfirmation(t *testing.T) {
	rules, c := rulesFor(t, nil), newCard()
	read(rules, c, card.CheckStatus, status(card.StatusActive), noon)
	scene := Scene{Checks: card.ChecksOf(card.CheckStatus), ConfirmDelay: 3 * time.Minute, Cooldown: time.Minute}
	assert.Equal(t, pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN, rules.Request(c, scene, noon, time.Time{}))
	assert.Equal(t, noon.Add(3*time.Minute), rules.Place(c, noon)[card.PriorityLane].Due)
}

func TestATerminatedCardThatFailsIsStillReadOnlyDaily(t *testing.T) {
	rules, c := rulesFor(t, nil, every(60, 60)), newCard()
	c.Values.SetStatus(card.StatusTerminated)
	c.Attempts[card.CheckStatus] = card.Attempt{StartedAt: noon, Failure: card.Failure{Count: 1, At: noon}}
	assert.Equal(t, noon.Add(24*time.Hour), rules.Place(c, noon)[card.NormalLane].Due)
}

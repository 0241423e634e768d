package queue

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/testenv"
)

// TestMain sets defaults, which the same flags override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestScriptsFollowTheModel(t *testing.T) {
	rdb, err := keyspace.Open(testenv.Redis(t))
	require.NoError(t, err)
	defer rdb.Close()
	echo, seen := &echo{}, map[string]int{}
	rdb.AddHook(echo)

	rapid.Check(t, func(t *rapid.T) {
		echo.on = false
		require.NoError(t, rdb.FlushAll(t.Context()).Err())
		m := &machine{model: newModel(), q: New(rdb, "a"), echo: echo, seen: seen, tokens: []string{"never claimed"}}
		m.reset(t)
		m.survey(t)
		m.update(t)
		actions := map[string]func(*rapid.T){"": m.compare}
		for name, action := range m.actions() {
			actions[name] = func(t *rapid.T) {
				echo.on = rapid.IntRange(0, 3).Draw(t, "repeat") == 0
				defer func() { echo.on = false }()
				action(t)
			}
		}
		t.Repeat(actions)
	})
	for _, outcome := range []string{claimed, acquired, refused, finished, fenced, raced, overtaken, takenIn, trimmed} {
		require.Positive(t, seen[outcome], "no run got as far as this: %s", outcome)
	}
}

// An echo runs each script twice and gives the second reply, as a client does that lost the first.
type echo struct{ on bool }

func (*echo) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*echo) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (e *echo) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := next(ctx, cmd); err != nil || !e.on || !strings.HasPrefix(cmd.Name(), "eval") {
			return err
		}
		return next(ctx, cmd)
	}
}

var iccids = func() (all []string) {
	for i := range 6 {
		all = append(all, fmt.Sprintf("898604%014d", i))
	}
	return all
}()

// build makes the card that c stands for. An hour between cards outweighs their jitter.
func (c modelCard) build(iccid string) *card.Card {
	longAgo := time.Date(2020, 1, 1, slices.Index(iccids, iccid), 0, 0, 0, time.UTC)
	made := &card.Card{ICCID: iccid, Profile: card.Profile{Revision: c.serial}}
	made.Attempts[card.CheckStatus].StartedAt = longAgo
	if !c.due {
		made.Attempts[card.CheckStatus].StartedAt = longAgo.AddDate(100, 0, 0)
	}
	if c.requested {
		made.Wants[card.CheckStatus] = card.Want{RequestedAt: longAgo, Since: longAgo}
	}
	return made
}

func (m *machine) ruleset(t *rapid.T) Ruleset { return statusEvery(t, m.model.interval) }

func statusEvery(t require.TestingT, interval time.Duration) Ruleset {
	set, err := NewRuleset("epoch", 1, &pb.AccountRules{
		Account: &pb.CarrierAccount{Id: "a", Qps: new(10.0), BatchSize: new(int32(1)), TimeZone: new("UTC"), CycleStartDay: new(int32(1))},
		Reads:   []*pb.AccountRules_Read{{Check: pb.CheckType_CHECK_TYPE_CARD_STATUS, BatchSize: 1}},
		Configs: []*pb.PollingConfig{{Id: 1, CardStatusCheckInterval: new(int32(interval.Seconds()))}},
	})
	require.NoError(t, err)
	return set
}

// compare checks all of Redis against the model, and against the invariant of lanes.lua.
func (m *machine) compare(t *rapid.T) {
	ctx, q := t.Context(), m.q
	serials, holders, named := map[string]int64{}, map[string]string{}, map[card.Band]map[string]int64{}
	for key, token := range must(q.Redis.HGetAll(ctx, q.Key("held")).Result())(t) {
		holders[card.Unsqueeze(key)] = token
	}
	require.Equal(t, m.model.holders, holders, "who holds each card")

	snapshot := must(q.Read(ctx, iccids))(t)
	require.Equal(t, m.model.revision, snapshot.Revision)
	for _, entry := range snapshot.Entries {
		require.Equal(t, holders[entry.ICCID] != "", entry.Holder != nil)
		c := must(entry.Card())(t)
		if c == nil {
			continue
		}
		serials[c.ICCID] = c.Revision
		for _, place := range c.Places {
			if !place.Due.IsZero() && entry.Holder == nil {
				if named[place.Band] == nil {
					named[place.Band] = map[string]int64{}
				}
				named[place.Band][c.ICCID] = place.Score()
			}
		}
	}
	require.Len(t, serials, len(m.model.cards))
	for iccid, c := range m.model.cards {
		require.Equal(t, c.serial, serials[iccid], "the last write of %s", iccid)
	}

	scores, members, leases := m.scan(t)
	require.Equal(t, named, scores, "a card is held, or in exactly the bands that its value names")
	require.Equal(t, m.model.bands(), members)
	m.compareLeases(t, leases)
	m.compareSurvey(t)
}

// scan finds the bands and leases by their keys, so that it misses none that an index has lost.
func (m *machine) scan(t *rapid.T) (scores map[card.Band]map[string]int64, members map[card.Band][]string, leases []string) {
	ctx, q := t.Context(), m.q
	scores, members = map[card.Band]map[string]int64{}, map[card.Band][]string{}
	for _, key := range must(q.Redis.Keys(ctx, "*").Result())(t) {
		if token, ok := strings.CutPrefix(key, q.Key("lease:")); ok {
			leases = append(leases, token)
		}
		if number, ok := strings.CutPrefix(key, q.Key("band:")); ok {
			band := card.Band(must(strconv.Atoi(number))(t))
			scores[band] = map[string]int64{}
			for _, z := range must(q.Redis.ZRangeWithScores(ctx, key, 0, -1).Result())(t) {
				iccid := card.Unsqueeze(z.Member.(string))
				scores[band][iccid], members[band] = int64(z.Score), append(members[band], iccid)
			}
			slices.Sort(members[band])
		}
	}
	return scores, members, leases
}

func (m *machine) compareLeases(t *rapid.T, found []string) {
	ctx, q := t.Context(), m.q
	var all, offered []string
	for token, lease := range m.model.leases {
		if all = append(all, token); lease.delivery == "" {
			offered = append(offered, token)
		}
	}
	require.ElementsMatch(t, all, found)
	require.ElementsMatch(t, all, must(q.Redis.ZRange(ctx, q.Key("leases"), 0, -1).Result())(t))
	require.ElementsMatch(t, offered, must(q.Redis.HKeys(ctx, q.Key("offered")).Result())(t))
}

func (m *machine) compareSurvey(t *rapid.T) {
	survey, bands := must(m.q.Look(t.Context()))(t), m.model.bands()
	require.Equal(t, m.model.lock, survey.Dispatcher)
	require.Len(t, survey.Bands, len(bands))
	for _, band := range survey.Bands {
		require.Len(t, bands[band.Head.Band], band.Cards)
	}

	results, journal, size := must(m.q.Results(t.Context()))(t), []int64{}, 0
	for _, c := range results.Cards {
		journal = append(journal, c.Revision)
	}
	for entry := range slices.Chunk(results.entries, 2) {
		size += entry[1].(int)
	}
	require.Equal(t, append([]int64{}, m.model.journal...), journal)
	require.EqualValues(t, size, survey.JournalBytes)
}

func must[T any](value T, err error) func(*rapid.T) T {
	return func(t *rapid.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

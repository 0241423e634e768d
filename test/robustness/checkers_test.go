package robustness

import (
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
)

const (
	polled, asked = "routine card", "idle card"
	active        = pb.CardStatus_CARD_STATUS_ACTIVE
	suspended     = pb.CardStatus_CARD_STATUS_SUSPENDED
)

func at(seconds float64) time.Time {
	return time.Unix(1.8e9, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func during(from, to float64) span { return span{at(from), at(to)} }

// goodHistory is one round of 40 s that keeps every promise. It heals at 20 s, and is calm from 25 s.
func goodHistory() *history {
	h := &history{
		Began: at(0), Categories: map[string]string{polled: routine, asked: idle}, FirstHomes: map[string]string{polled: east, asked: east},
		Carrier: simulator.Record{From: at(0), To: at(40)}, Arrivals: map[string][]time.Time{},
	}
	for second := range 40 {
		from := float64(second)
		h.UsageSteps, h.Samples = append(h.UsageSteps, during(from, from)), append(h.Samples, sample{at(from), true})
		for i := range qps {
			h.Arrivals[busy] = append(h.Arrivals[busy], at(from*1.01+float64(i)/qps))
		}
		h.call(polled, simulator.Status, from+0.1, "")
		h.call(polled, simulator.Usage, from+0.3, "")
		h.Events = append(h.Events, usageEvent(from+0.3, firstUsage+int64(second)-1, firstUsage+int64(second)))
	}
	h.Events[0].Old, h.Events[0].FirstRead = nil, true
	h.Rounds = []round{{Began: at(0), Healed: at(20), Calm: during(25, 35), Census: census{
		At: at(40), Statuses: map[string]pb.CardStatus{polled: active},
		Cards: map[string]*pb.Card{polled: {Account: east, UsedBytes: new(int64(firstUsage + 39))}, asked: {Account: west}},
	}}}
	for i, state := range []pb.CommandState{superseded, confirmed} {
		from, kind := float64(5+i), []simulator.Kind{simulator.Stop, simulator.Resume}[i]
		command := &pb.Command{
			Id: string(kind), Iccid: polled, Action: pb.CommandAction(1 + i), State: state,
			DecidedAt: timestamppb.New(at(from)), CreatedAt: timestamppb.New(at(from)), FinishedAt: timestamppb.New(at(from + 1)),
		}
		h.Ops = append(h.Ops, op{span: during(from, from), Kind: opCommand, ICCID: polled, Command: command})
		h.census().Commands, h.Events = append(h.census().Commands, command), append(h.Events, &pb.Event{Command: command})
		h.call(polled, kind, from+0.5, command.GetId())
	}
	h.Ops = append(h.Ops, op{span: during(2, 2), Kind: opMove, ICCID: asked, Home: west})
	h.request(3)
	h.call(asked, simulator.Status, 9, "")
	return h
}

func usageEvent(second float64, from, to int64) *pb.Event {
	return &pb.Event{
		Type: pb.EventType_EVENT_TYPE_USAGE_CHANGED, Iccid: polled, OccurredAt: timestamppb.New(at(second)),
		Old: &pb.CardValues{UsedBytes: &from}, New: &pb.CardValues{UsedBytes: &to},
	}
}

func (h *history) census() *census { return &h.Rounds[0].Census }

func (h *history) call(iccid string, kind simulator.Kind, second float64, command string) {
	h.Carrier.Calls = append(h.Carrier.Calls, simulator.Call{
		Start: at(second), End: at(second + 0.1), Kind: kind, ICCIDs: []string{iccid}, CommandID: command, Outcome: simulator.Answered,
	})
	slices.SortFunc(h.Carrier.Calls, func(a, b simulator.Call) int { return a.Start.Compare(b.Start) })
}

func (h *history) request(second float64) {
	h.Ops = append(h.Ops, op{span: during(second, second), Kind: opRequest, ICCID: asked, Outcome: pb.CheckOutcome_CHECK_OUTCOME_QUEUED})
}

func (h *history) dropCalls(s span) {
	h.Carrier = h.Carrier.Where(func(c simulator.Call) bool { return !s.has(c.Start) })
}

func harmedBy(kind harm, from, to float64) func(*history) {
	return func(h *history) { h.Faults = append(h.Faults, outage{span: during(from, to), Harm: kind}) }
}

func firstValue(kind pb.EventType, values *pb.CardValues) func(*history) {
	return func(h *history) {
		h.Events = append(h.Events, &pb.Event{Type: kind, Iccid: asked, OccurredAt: timestamppb.New(at(9)), New: values, FirstRead: true})
	}
}

func overlap(h *history) { h.call(polled, simulator.Usage, 10.15, "") }

func burst(h *history) {
	h.Arrivals[busy] = slices.Insert(h.Arrivals[busy], 10*qps, h.Arrivals[busy][10*qps])
}

func TestEachCheckerCatchesABadHistory(t *testing.T) {
	for _, c := range []struct {
		promise, says string
		spoil         func(*history)
		// limit, if set, brings the breach within a stated limit.
		limit func(*history)
	}{
		{"P1", "not polled again", func(h *history) { h.dropCalls(during(20, 40)) }, nil},
		{"P1", "no new reading", func(h *history) { h.census().Cards[polled].UsedBytes = new(int64(firstUsage + 10)) }, nil},
		{"P1", `is in ""`, func(h *history) { delete(h.census().Cards, asked) }, func(h *history) {
			h.Ops = append(h.Ops, op{span: during(1, 2), Kind: opDelete, ICCID: asked, Err: errors.New("timed out")})
		}},
		{"P1", `is in "east"`, func(h *history) { h.census().Cards[asked].Account = east }, harmedBy(rewindsPostgres, 1, 3)},
		{"P1", "still polled", func(h *history) {
			h.Ops = append(h.Ops, op{span: during(8, 8), Kind: opDelete, ICCID: polled})
			delete(h.census().Cards, polled)
		}, nil},
		{"P2", "began during", overlap, harmedBy(losesRedis, 9, 10)},
		{"P2", "began during", overlap, harmedBy(freezesExecutor, 7, 10)},
		{"P3", "26 calls", burst, harmedBy(freezesExecutor, 7, 10.1)},
		{"P3", "26 calls", burst, func(h *history) { h.Carrier.Stalls = []simulator.Stall{{Start: at(10), End: at(10.1)}} }},
		{"P3", "had only", func(h *history) {
			h.Arrivals[busy] = slices.CompactFunc(h.Arrivals[busy], func(a, b time.Time) bool { return a.Unix() == b.Unix() })
		}, nil},
		{"P4", "without a check", func(h *history) { h.dropCalls(during(27, 32)) }, nil},
		{"P5", "no call followed", func(h *history) { h.request(9.05) }, harmedBy(losesRedis, 11, 12)},
		{"P5", "did not pass", func(h *history) {
			h.request(26)
			h.call(asked, simulator.Status, 30, "")
		}, nil},
		{"P6", "is gone", func(h *history) { h.census().Commands = h.census().Commands[1:] }, harmedBy(rewindsPostgres, 4, 5.5)},
		{"P6", "SENT", func(h *history) { h.census().Commands[1].State = pb.CommandState_COMMAND_STATE_SENT }, nil},
		{"P6", "CANCELLED", func(h *history) { h.census().Commands[1].State = cancelled }, nil},
		{"P6", "2 events", func(h *history) { h.Events = append(h.Events, h.Events[len(h.Events)-1]) }, nil},
		{"P6", "was superseded", func(h *history) { h.census().Commands[1].State = superseded }, nil},
		{"P6", "the carrier has", func(h *history) { h.census().Statuses[polled] = suspended }, nil},
		{"P6", "sent after", func(h *history) { h.call(polled, simulator.Stop, 12.5, "stop") }, harmedBy(freezesExecutor, 5, 12.4)},
		{"P7", "had not said", firstValue(pb.EventType_EVENT_TYPE_USAGE_CHANGED, &pb.CardValues{UsedBytes: new(int64(0))}), nil},
		{"P7", "had not said", firstValue(pb.EventType_EVENT_TYPE_STATUS_CHANGED, &pb.CardValues{Status: new(suspended)}), nil},
		{"P7", "had not said", firstValue(pb.EventType_EVENT_TYPE_REALNAME_CHANGED, &pb.CardValues{Realname: new(false)}), nil},
		{"P7", "the older", func(h *history) { h.Events = append(h.Events, usageEvent(10.3, firstUsage+39, firstUsage+10)) }, nil},
		{"P7", "the last ended", func(h *history) { h.Events = slices.Delete(h.Events, 10, 11) }, nil},
		{"P7", "forgotten", func(h *history) { h.Events[10].FirstRead = true }, nil},
		{"P7", "no event announced", func(h *history) { h.Events = slices.Delete(h.Events, 39, 40) }, nil},
		{"P8", "no word", func(h *history) { h.Arrivals[busy] = slices.Delete(h.Arrivals[busy], 5*qps, 17*qps) }, func(h *history) { h.Samples[11].Fine = false }},
	} {
		t.Run(c.promise+" "+c.says, func(t *testing.T) {
			h, check := goodHistory(), checkers[c.promise]
			require.Empty(t, check(h))
			c.spoil(h)
			// Faults at other times excuse nothing.
			for _, kind := range []harm{losesRedis, rewindsPostgres, freezesExecutor} {
				harmedBy(kind, -5, -4)(h)
			}
			breaches := check(h)
			require.NotEmpty(t, breaches)
			assert.Contains(t, breaches[0].What, c.says)
			assert.Contains(t, h.timeline(breaches[0]), "BREACH")
			if c.limit != nil {
				c.limit(h)
				assert.Empty(t, check(h))
			}
		})
	}
}

func TestARunWithLittleLoadFails(t *testing.T) {
	assert.Contains(t, enoughLoad(goodHistory()), breach{At: at(0), What: "too few calls: 83"})
}

func TestATimelineTellsOneCardsStory(t *testing.T) {
	h := goodHistory()
	h.Faults = []outage{{span: during(4, 8), Name: "flush Redis"}}
	assert.Equal(t, []string{"2.000 api", "3.000 api", "3.000 BREACH", "4.000 fault", "8.000 healed", "9.000 carrier"},
		regexp.MustCompile(`(?m)\d+\.\d{3} \w+`).FindAllString(h.timeline(breach{ICCID: asked, At: at(3.0001)}), -1))
}

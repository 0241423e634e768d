package overage

import (
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
)

// Strategy hears of a reading of the nth card, and says when the card is next due.
type Strategy func(n int, used int64, now time.Time) card.Place

func after(now time.Time, interval time.Duration) card.Place {
	return card.Place{Band: card.NormalBand(interval, false), Due: now.Add(interval)}
}

// Fixed reads every card at one interval.
func Fixed(interval time.Duration) Strategy {
	return func(_ int, _ int64, now time.Time) card.Place { return after(now, interval) }
}

// From80 reads a card ten times as often from 80% of its limit until it is stopped.
func From80(demands []Demand, interval time.Duration) Strategy {
	return func(n int, used int64, now time.Time) card.Place {
		if limit := demands[n].Limit; used >= limit/5*4 && used < limit {
			return after(now, interval/10)
		}
		return after(now, interval)
	}
}

// Shipped is simpoll's policy, with its default settings, called as an executor calls it.
func Shipped(demands []Demand, interval time.Duration) (Strategy, error) {
	rules, err := policy.NewRules(&pb.AccountRules{
		Account: &pb.CarrierAccount{Qps: new(1.0), BatchSize: new(int32(1)), TimeZone: new("UTC")},
		Reads:   []*pb.AccountRules_Read{{Check: pb.CheckType_CHECK_TYPE_CARDDATA, BatchSize: 1}},
		Configs: []*pb.PollingConfig{{Id: 1, CarddataCheckInterval: new(int32(interval.Seconds()))}},
	})
	cards := make([]card.Card, len(demands))
	for n := range cards {
		cards[n].ICCID, cards[n].UsageLimit = fleet.ICCID(n), demands[n].Limit
	}
	return func(n int, used int64, now time.Time) card.Place {
		var values card.Values
		values.SetUsage(used)
		c := &cards[n]
		task := rules.Begin(c, now)
		task.Succeed(card.CheckUsage, values, now)
		task.Finish(rules, c, now)
		c.Places = rules.Place(c, now)
		return c.Places[card.NormalLane]
	}, err
}

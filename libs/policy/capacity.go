package policy

import (
	"cmp"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Cohort is a number of cards that every config treats alike.
type Cohort struct {
	Like  card.Card
	Cards int64
}

// Capacity weighs what the configs ask of an account against what its limits allow.
func (r *Rules) Capacity(cohorts []Cohort, now time.Time) *pb.Capacity {
	type key struct {
		check    card.Check
		interval time.Duration
	}
	capacity := &pb.Capacity{AvailableQps: r.routineRate(now)}
	cards := map[key]int64{}
	for i := range cohorts {
		intervals := r.Match(&cohorts[i].Like).Intervals
		capacity.DemandQps += float64(cohorts[i].Cards) * r.callsPerSecond(intervals)
		for check, interval := range intervals {
			if interval > 0 {
				cards[key{card.Check(check), interval}] += cohorts[i].Cards
			}
		}
	}
	if capacity.AvailableQps > 0 {
		capacity.Load = capacity.DemandQps / capacity.AvailableQps
	}
	for k, n := range cards {
		capacity.Intervals = append(capacity.Intervals, &pb.Capacity_Interval{
			Check: k.check.Proto(), Cards: n, ConfiguredSeconds: int32(k.interval.Seconds()),
			ExpectedSeconds: k.interval.Seconds() * max(capacity.Load, 1),
		})
	}
	slices.SortFunc(capacity.Intervals, func(a, b *pb.Capacity_Interval) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.ConfiguredSeconds, b.ConfiguredSeconds))
	})
	return capacity
}

// routineRate is the calls a second that routine polling can keep up.
func (r *Rules) routineRate(now time.Time) float64 {
	rate := r.QPS / (time.Second + r.Guard).Seconds()
	for _, quota := range r.Quotas(now) {
		if quota.Total > 0 {
			rate = min(rate, float64(quota.Routine)/quota.End.Sub(quota.Start).Seconds())
		}
	}
	return rate
}

// callsPerSecond is what one card costs in full batches. A check costs nothing
// when the call of one that runs at least as often settles it.
func (r *Rules) callsPerSecond(intervals [card.NumChecks]time.Duration) float64 {
	order := slices.Clone(r.StepOrder)
	slices.SortStableFunc(order, func(a, b card.Check) int { return cmp.Compare(intervals[a], intervals[b]) })
	var (
		settled card.Checks
		calls   float64
	)
	for _, check := range order {
		if intervals[check] == 0 || settled.Has(check.Reads()) {
			continue
		}
		settled |= r.Reads[check].Settles | card.ChecksOf(check.Reads())
		calls += 1 / intervals[check].Seconds() / float64(r.Reads[check].BatchSize)
	}
	return calls
}

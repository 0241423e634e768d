package scenario

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/simpoll/simpoll/bench/internal/overage"
	"github.com/simpoll/simpoll/bench/internal/report"
)

const replayedCards = 5000

func pastLimit(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("Data used past the limit in a month, by synthetic fleets of %s cards, on the same number of calls", count(replayedCards))
	for _, hours := range []int{4, 12} {
		sweep := time.Duration(hours) * time.Hour
		// A little under the sweep, so that the quota binds for every strategy.
		if err := r.replay(ctx, fmt.Sprintf("%d h sweep", hours), sweep, sweep/20*19); err != nil {
			return err
		}
	}
	r.note("Seeds %d to %d. Each target is judged on the worst shape, over all of its seeds.", r.FirstSeed, r.FirstSeed+r.Seeds-1)
	return nil
}

// pastLimitOverloaded is pastLimit for configs that ask four times what the quota allows.
func pastLimitOverloaded(ctx context.Context, r *run) error {
	for _, hours := range []int{4, 12} {
		sweep := time.Duration(hours) * time.Hour
		if err := r.replay(ctx, fmt.Sprintf("%d h sweep, %d h interval", hours, hours/4), sweep, sweep/4); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) replay(ctx context.Context, setting string, sweep, interval time.Duration) error {
	var ofFixed, ofFrom80 []float64
	for _, shape := range overage.Shapes {
		var (
			samples [3][]float64
			sums    [3]float64
		)
		for seed := range r.Seeds {
			demands := shape.Fleet(replayedCards, uint64(r.FirstSeed+seed))
			shipped, err := overage.Shipped(demands, interval)
			if err != nil {
				return err
			}
			var calls [3]int
			for i, strategy := range []overage.Strategy{overage.Fixed(interval), overage.From80(demands, interval), shipped} {
				outcome := overage.Replay(demands, sweep, strategy)
				gibibytes := float64(outcome.BytesPastLimit) / (1 << 30)
				calls[i], samples[i], sums[i] = outcome.Calls, append(samples[i], gibibytes), sums[i]+gibibytes
			}
			if slices.Min(calls[:]) != slices.Max(calls[:]) {
				return fmt.Errorf("the strategies made different numbers of calls: %v", calls)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		for i, strategy := range []string{"fixed intervals", "10× from 80%", "simpoll"} {
			r.Record(strategy+": "+shape.Name+", "+setting, "GiB", samples[i]...)
		}
		ofFixed, ofFrom80 = append(ofFixed, sums[2]/sums[0]), append(ofFrom80, sums[2]/sums[1])
		r.note("%s, %s: %.3f of fixed intervals', %.3f of the 80%% rule's.", setting, shape.Name, sums[2]/sums[0], sums[2]/sums[1])
	}
	r.Judge(setting+": against fixed intervals", slices.Max(ofFixed), "×", report.AtMost(1.0/5))
	r.Judge(setting+": against the 80% rule", slices.Max(ofFrom80), "×", report.AtMost(2.0/3))
	return nil
}

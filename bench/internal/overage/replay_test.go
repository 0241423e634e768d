package overage

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func steady(bytesPerHour float64, limit int64) []Demand {
	d := Demand{Limit: limit}
	for hour := range d.byHour {
		d.byHour[hour] = bytesPerHour * float64(hour)
	}
	return []Demand{d}
}

func TestOverageRunsFromTheLimitToTheNextReading(t *testing.T) {
	const sweep = 4 * time.Hour
	for name, c := range map[string]struct{ limit, past int64 }{
		"passed at hour 9, read at hour 12": {900, 300},
		"passed after the last reading":     {71_900, 100},
		"never passed":                      {100_000, 0},
	} {
		assert.Equal(t, Outcome{Calls: 180, BytesPastLimit: c.past}, Replay(steady(100, c.limit), sweep, Fixed(sweep)), name)
	}
}

func TestNoCardIsReadBeforeItIsDue(t *testing.T) {
	assert.Equal(t, 30, Replay(steady(1, 1000), time.Hour, Fixed(24*time.Hour)).Calls)
}

func TestASeedGivesOneFleet(t *testing.T) {
	fleet := Shapes[0].Fleet(3, 1)
	assert.Equal(t, fleet, Shapes[0].Fleet(3, 1))
	assert.NotEqual(t, fleet, Shapes[0].Fleet(3, 2))
}

func TestTheShippedPolicyWastesLeastOnTheSameCalls(t *testing.T) {
	const sweep, interval = 12 * time.Hour, 11 * time.Hour
	demands := Shapes[0].Fleet(500, 1)
	strategy, err := Shipped(demands, interval)
	require.NoError(t, err)
	shipped, from80, fixed := Replay(demands, sweep, strategy), Replay(demands, sweep, From80(demands, interval)), Replay(demands, sweep, Fixed(interval))
	assert.Equal(t, []int{fixed.Calls, fixed.Calls}, []int{shipped.Calls, from80.Calls})
	assert.Less(t, shipped.BytesPastLimit, from80.BytesPastLimit)
	assert.Less(t, from80.BytesPastLimit, fixed.BytesPastLimit)
}

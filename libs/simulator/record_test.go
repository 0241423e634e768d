package simulator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func at(ms int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(ms) * time.Millisecond) }

func arrivals(ms ...int) Record {
	record := Record{From: at(0), To: at(10_000)}
	for _, start := range ms {
		record.Calls = append(record.Calls, Call{Start: at(start), End: at(start)})
	}
	return record
}

func TestRateAgreesWithCountingEverySecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var starts []int
		now := 0
		for _, gap := range rapid.SliceOf(rapid.IntRange(0, 500)).Draw(t, "gaps") {
			now += gap
			starts = append(starts, now)
		}
		most := 0
		for _, from := range starts {
			most = max(most, len(arrivals(starts...).Since(at(from)).Until(at(from+1000)).Calls))
		}
		rate := arrivals(starts...).Rate()
		require.Equal(t, most, rate.Most)
		require.Equal(t, len(starts), rate.Judged)
	})
}

func TestRateLeavesOutSecondsThatTouchAStall(t *testing.T) {
	record := arrivals(0, 500, 2000, 2510, 2511, 2512, 4000, 9900)
	assert.Equal(t, 4, record.Rate().Most)
	record.Stalls = []Stall{{Start: at(2100), End: at(2500)}}
	assert.Equal(t, Rate{Most: 2, MostAt: at(0), Mean: 4.0 / 3, Judged: 4, Skipped: 4}, record.Rate())
}

func TestOverlapsAndConcurrency(t *testing.T) {
	const slack = 10 * time.Millisecond
	record := Record{To: at(1000), Calls: []Call{
		{Start: at(0), End: at(100), ICCIDs: []string{"a", "b"}},
		{Start: at(10), End: at(20), ICCIDs: []string{"b"}},
		{Start: at(15), End: at(30), ICCIDs: []string{"c"}},
		{Start: at(50), End: at(60), ICCIDs: []string{"b"}},
		{Start: at(100), End: at(205), ICCIDs: []string{"a"}, HungUp: true},
		{Start: at(200), ICCIDs: []string{"a"}},
		{Start: at(900), End: at(901), ICCIDs: []string{"a"}},
	}}
	calls := record.Calls
	assert.Equal(t, []Overlap{{"b", calls[0], calls[1]}, {"b", calls[0], calls[3]}, {"a", calls[5], calls[6]}}, record.Overlaps(slack))
	assert.Len(t, record.Overlaps(0), 4)
	assert.Equal(t, 3, record.PeakConcurrent(slack))
	assert.Len(t, record.ByCard()["a"], 4)
	assert.Len(t, record.For("b").Calls, 3)
}

func TestAStallIsNoticed(t *testing.T) {
	sim, err := New(Options{Record: 1})
	require.NoError(t, err)
	defer sim.Close()

	// Holding the lock keeps the watch from running, as a busy machine would.
	sim.recorder.mu.Lock()
	start := time.Now()
	time.Sleep(30 * time.Millisecond)
	sim.recorder.mu.Unlock()

	record := sim.Record()
	record.Calls = []Call{{Start: start}}
	assert.Equal(t, Rate{Skipped: 1}, record.Rate())
}

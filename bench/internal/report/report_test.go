package report

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMedian(t *testing.T) {
	samples := []float64{9, 1, 4}
	assert.Equal(t, 4.0, Median(samples))
	assert.Equal(t, []float64{9, 1, 4}, samples, "the order of samples is kept")
	assert.Equal(t, 3.0, Median([]float64{9, 1, 4, 2}))
}

func TestPercentileIsTheNearestRank(t *testing.T) {
	var samples []float64
	for n := 200; n > 0; n-- {
		samples = append(samples, float64(n))
	}
	for percent, want := range map[float64]float64{0: 1, 50: 100, 99: 198, 99.1: 199, 100: 200} {
		assert.Equal(t, want, Percentile(samples, percent), percent)
	}
}

func TestJoinedWindowsAreComparedInPairs(t *testing.T) {
	ours := Join([]Measure{
		{Name: "ours", Unit: "checks/s", Samples: []float64{30}, CPU: map[string]float64{"Redis": 4}},
		{Name: "ours", Unit: "checks/s", Samples: []float64{10}, CPU: map[string]float64{"Redis": 8}},
	})
	assert.Equal(t, Measure{Name: "ours", Unit: "checks/s", Samples: []float64{30, 10}, CPU: map[string]float64{"Redis": 6}}, ours)
	assert.Equal(t, []float64{2, 2.5}, Ratios(ours.Samples, []float64{15, 4}))
}

func TestNumber(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.012345: "0.0123", 95.96: "96", 13_700.4: "13,700", 1e6: "1,000,000"} {
		assert.Equal(t, want, Number(value))
	}
}

func TestGoalsAreJudged(t *testing.T) {
	s := &Section{Name: "s"}
	s.Judge("rate", 2, "×", AtLeast(2), AtLeast(3))
	s.Judge("size", 301, " B", AtMost(300))
	s.Judge("nothing", math.NaN(), "", AtLeast(0), AtMost(1))
	r := &Report{Sections: []*Section{s}}
	assert.Contains(t, r.Summary(), "| rate | 2× | ≥ 2×: met | ≥ 3×: **missed** |")
	assert.Contains(t, r.Summary(), "| size | 301 B | ≤ 300 B: **missed** |  |")
	assert.Contains(t, r.Summary(), "| nothing | ∞ | ≥ 0: **missed** | ≤ 1: **missed** |")
	_, err := json.Marshal(r)
	require.NoError(t, err)
}

func TestChartDrawsOneUnitToScale(t *testing.T) {
	s := &Section{Title: "a < b"}
	s.Record("simpoll", "checks/s", 100)
	s.Record("memory", "MiB", 900)
	s.Record("peer", "checks/s", 25)
	for _, part := range []string{"a &lt; b", `width="400.0"`, `width="100.0"`} {
		assert.Contains(t, s.Chart(), part)
	}
	assert.NotContains(t, s.Chart(), "memory")
}

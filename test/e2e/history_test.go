package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/test/rig"
)

func TestHistoryShowsRatesAndLateness(t *testing.T) {
	r := start(t, rig.Options{Controls: 2, KeepDefaultConfig: true})
	r.Account("a", JSON{"qps": 20}, Behaviour{}).Add(5000)
	var points []JSON
	r.Eventually("a busy step", func() bool {
		points = list(r.REST("GET /v1/polling-history/a?window_seconds=60", nil), "points")
		return slices.ContainsFunc(points, func(p JSON) bool { return p["calls_per_second"].(float64) > 10 && p["overdue_seconds"].(float64) > 1 })
	})
	assert.Len(t, points, 12)
	for _, point := range points {
		assert.Less(t, point["calls_per_second"], 25.0, "two replicas do not count twice")
	}
	assert.Len(t, r.REST("GET /v1/polling-history/a?window_seconds=86400", nil)["points"], 240)
	r.Refuses(400, "GET /v1/polling-history/a?window_seconds=86401", nil, "window_seconds")
	r.Refuses(404, "GET /v1/polling-history/nobody", nil, "nobody")
}

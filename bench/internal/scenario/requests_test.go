package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/bench/internal/tally"
	"github.com/simpoll/simpoll/libs/simulator"
)

// everySecond is a call for each card in turn, from second 0 on.
func everySecond(iccids ...string) (calls []simulator.Call) {
	for i, iccid := range iccids {
		calls = append(calls, simulator.Call{Start: time.Unix(int64(i), 0), ICCIDs: []string{iccid}})
	}
	return calls
}

func TestOnlyRoutineCallsCountAgainstARequest(t *testing.T) {
	asked := tally.Times{"a": time.UnixMilli(500), "b": time.UnixMilli(1500), "never served": time.UnixMilli(0)}
	assert.Equal(t, []float64{1, 3}, routineCallsBetween(asked, everySecond("a", "x", "y", "b", "b", "a")))
}

func TestASilenceLowersARate(t *testing.T) {
	record := simulator.Record{From: time.UnixMilli(-300), To: time.UnixMilli(3900), Calls: everySecond("a", "b", "c", "d")}
	assert.Equal(t, 1.0, callsPerSecond(record))
	record.To = record.From.Add(10 * time.Second)
	assert.Equal(t, 0.5, callsPerSecond(record))
}

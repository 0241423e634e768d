package queue

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/testenv"
)

func TestAReplanResumesUntilEveryCardHasMoved(t *testing.T) {
	const cards = replanStep * 5 / 4
	rdb, err := keyspace.Open(testenv.Redis(t))
	require.NoError(t, err)
	defer rdb.Close()
	ctx, q := t.Context(), New(rdb, "a")
	head := func() *Head {
		h, err := q.Head(ctx)
		require.NoError(t, err)
		return h
	}
	placedEvery := func(interval time.Duration) int64 {
		return rdb.ZCard(ctx, q.Key(fmt.Sprint("band:", card.NormalBand(interval, false)))).Val()
	}
	require.NoError(t, q.Reset(ctx, head(), statusEvery(t, time.Hour), 0))
	intake, err := q.Intake(ctx)
	require.NoError(t, err)
	for n := range cards {
		iccid := fmt.Sprintf("898604%014d", n)
		require.NoError(t, intake.Add(iccid, func(d *Draft) { d.Add(iccid).Attempts[card.CheckStatus].StartedAt = d.Now }))
	}
	_, err = intake.Commit(ctx, 0)
	require.NoError(t, err)

	sooner := statusEvery(t, time.Minute)
	require.NoError(t, q.SetRules(ctx, head(), sooner))
	require.NoError(t, q.Replan(ctx, head(), sooner.PlanKey))
	assert.NotEqual(t, sooner.PlanKey, head().Planned)
	assert.Positive(t, placedEvery(time.Hour))

	require.NoError(t, New(rdb, "a").Replan(ctx, head(), sooner.PlanKey), "another process goes on")
	assert.Equal(t, sooner.PlanKey, head().Planned)
	assert.EqualValues(t, cards, placedEvery(time.Minute))
	assert.Zero(t, placedEvery(time.Hour))
}

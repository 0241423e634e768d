package planner

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
)

func TestProbesTryTheLikeliestCardsFirstAndAllInTheEnd(t *testing.T) {
	now, band := time.Unix(1.8e9, 0), card.NormalBand(time.Hour, false)
	var sample []*card.Card
	for n := range 6 {
		c := &card.Card{ICCID: fmt.Sprint(n), Places: card.Places{card.NormalLane: {Band: band, Due: now}}}
		c.Attempts[card.CheckStatus].ReadAt = now.Add(time.Duration(n-10) * time.Second)
		sample = append(sample, c)
	}
	sample[5].RefusedAt = now
	sample[4].Attempts[card.CheckUsage].Failure = card.Failure{Count: 1, At: now, WholeCall: true}
	sample[3].Attempts[card.CheckUsage].Failure = card.Failure{Count: 1, At: now}

	p := New(&queue.Survey{})
	var probed []string
	for range 8 {
		p.judge.Probed(now)
		probe := p.Aim(queue.Claim{}, sample)
		assert.Equal(t, []card.Band{band}, probe.Bands)
		probed = append(probed, probe.ICCID)
	}
	assert.Equal(t, []string{"3", "3"}, []string{probed[0], probed[4]}, "the last read of those whose calls have not failed")
	assert.ElementsMatch(t, []string{"0", "1", "2", "3"}, []string{probed[1], probed[2], probed[3], probed[5]})
	assert.ElementsMatch(t, []string{"4", "5"}, probed[6:])
}

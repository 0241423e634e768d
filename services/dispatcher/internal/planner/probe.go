package planner

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
)

// probe gives a claim on all bands, if it is time for one. Aim narrows it to a card.
func (p *Planner) probe(s *queue.Survey) []queue.Claim {
	if s.Now.Before(p.judge.NextProbe()) {
		return nil
	}
	if p.judge.Probed(s.Now); len(s.Bands) == 0 {
		return nil
	}
	claim := queue.Claim{Stamp: s.Rules.Stamp, Cards: 1, GroupSize: 1, Rank: limiter.Probe}
	for _, band := range s.Bands {
		claim.Bands = append(claim.Bands, band.Head.Band)
	}
	return []queue.Claim{claim}
}

// Aim picks a probe's card from a sample of its bands, so that a run of bad cards cannot keep the account closed.
// The first probe and every fourth take the card that was read last. The others go through the sample, those that have not failed first.
func (p *Planner) Aim(probe queue.Claim, sample []*card.Card) queue.Claim {
	if len(sample) == 0 {
		return probe
	}
	chosen := slices.MaxFunc(sample, func(a, b *card.Card) int {
		return cmp.Or(cmp.Compare(soundness(a), soundness(b)), lastRead(a).Compare(lastRead(b)), cmp.Compare(lot(a), lot(b)))
	})
	if earlier := p.judge.Probes() - 1; earlier%4 > 0 {
		slices.SortFunc(sample, func(a, b *card.Card) int {
			return cmp.Or(cmp.Compare(soundness(b), soundness(a)), cmp.Compare(lot(a), lot(b)))
		})
		chosen = sample[(earlier-earlier/4-1)%len(sample)]
	}
	for _, place := range chosen.Places {
		if !place.Due.IsZero() {
			probe.ICCID, probe.Bands = chosen.ICCID, []card.Band{place.Band}
		}
	}
	return probe
}

func lastRead(c *card.Card) (at time.Time) {
	for _, attempt := range c.Attempts {
		at = card.Later(at, attempt.ReadAt)
	}
	return at
}

// soundness is 0 for a card that has met a refusal or a failed call since it was last read, and else 1.
func soundness(c *card.Card) int {
	failedAt := c.RefusedAt
	for _, attempt := range c.Attempts {
		if attempt.Failure.WholeCall {
			failedAt = card.Later(failedAt, attempt.Failure.At)
		}
	}
	if failedAt.After(lastRead(c)) {
		return 0
	}
	return 1
}

var lots = maphash.MakeSeed()

// lot shuffles cards, the same way each time. Bad ones often have consecutive ICCIDs.
func lot(c *card.Card) uint64 { return maphash.String(lots, c.ICCID) }

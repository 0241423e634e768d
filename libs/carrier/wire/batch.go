package wire

import (
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
)

// ICCIDs lists the cards' ICCIDs.
func ICCIDs(cards []carrier.Card) []string {
	iccids := make([]string, len(cards))
	for i, c := range cards {
		iccids[i] = c.ICCID
	}
	return iccids
}

// Batch matches the rows of a reply to the cards that were asked for.
type Batch struct {
	open    map[string]struct{}
	results []carrier.Result
}

// NewBatch expects one result for each card.
func NewBatch(cards []carrier.Card) Batch {
	open := make(map[string]struct{}, len(cards))
	for _, c := range cards {
		open[c.ICCID] = struct{}{}
	}
	return Batch{open: open, results: make([]carrier.Result, 0, len(cards))}
}

// Add keeps a result, however the carrier spells its ICCID, unless its card was
// not asked for or already has one.
func (b *Batch) Add(result carrier.Result) {
	if _, ok := b.open[result.ICCID]; !ok {
		iccid, err := card.ParseICCID(result.ICCID)
		if _, ok := b.open[iccid]; err != nil || !ok {
			return
		}
		result.ICCID = iccid
	}
	delete(b.open, result.ICCID)
	b.results = append(b.results, result)
}

// Results gives what was kept.
func (b *Batch) Results() []carrier.Result { return b.results }

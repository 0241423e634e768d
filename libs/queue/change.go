package queue

import (
	"cmp"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
)

// Draft is a card being changed. It and its Card are used again once Edit returns, so copy what must last.
type Draft struct {
	View
	Holder *Holder
	// Card is nil if Redis has none. Setting it adds the card, and clearing it removes it.
	Card *card.Card
	// Journal asks that PostgreSQL hear of the result.
	Journal bool
	spare   *card.Card
}

// Add sets a blank card, and gives it.
func (d *Draft) Add(iccid string) *card.Card {
	*d.spare = card.Card{ICCID: iccid}
	d.Card = d.spare
	return d.Card
}

// Change edits one card. Edit runs again, on the card as it has become, if
// another writer gets in first.
type Change struct {
	ICCID string
	Edit  func(*Draft)
	// Lost is set if the lease under which the change was made no longer holds the card.
	Lost bool

	token string
	// seen and view spare a lease's holder from reading what it has acquired.
	seen Entry
	view View
	// plan is what Edit has made of seen.
	plan    plan
	planned bool
}

// A plan is a card's next packed value, or none, and its record for the journal.
type plan struct {
	packed, record string
	// score is the card's in the normal lane.
	score int64
}

// sortByScore orders planned changes, because a sorted set takes neighbours much faster.
func sortByScore(changes []*Change) {
	slices.SortFunc(changes, func(a, b *Change) int { return cmp.Compare(a.plan.score, b.plan.score) })
}

type scratch struct {
	draft  Draft
	card   card.Card
	packed []byte
}

var spareScratch = sync.Pool{New: func() any { return new(scratch) }}

func (c *Change) makePlan() (err error) {
	if c.planned {
		return nil
	}
	s := spareScratch.Get().(*scratch)
	defer spareScratch.Put(s)
	draft := &s.draft
	*draft, c.plan = Draft{View: c.view, Holder: c.seen.Holder, spare: &s.card}, plan{}
	if draft.Card, err = c.seen.CardIn(&s.card); err != nil {
		return err
	}
	if c.Edit(draft); draft.Card != nil {
		draft.Card.Places = draft.Rules.Place(draft.Card, draft.Now)
		s.packed, c.plan.score = draft.Card.Pack(s.packed[:0]), draft.Card.Places[card.NormalLane].Score()
		if c.plan.packed = string(s.packed); draft.Journal {
			var record []byte
			record, err = proto.Marshal(&pb.JournalEntry{Cards: []*pb.JournalEntry_Card{{Iccid: c.ICCID, State: s.packed}}})
			c.plan.record = string(record)
		}
	}
	c.planned = err == nil
	return err
}

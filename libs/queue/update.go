package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/keyspace"
)

// Entry is a card as a script gave it.
type Entry struct {
	ICCID string
	// Holder is set by Read for a card that a lease holds.
	Holder      *Holder
	key, packed string
}

// Holder is the lease that holds a card.
type Holder struct {
	Lane card.Lane
	// Since is when an executor acquired it, or zero if none has yet.
	Since     time.Time
	ExpiresAt time.Time
}

// Card unpacks a copy of the card, or gives nil if Redis has none.
func (e *Entry) Card() (*card.Card, error) { return e.CardIn(new(card.Card)) }

// CardIn is Card, but unpacks into c.
func (e *Entry) CardIn(c *card.Card) (*card.Card, error) {
	if e.packed == "" {
		return nil, nil
	}
	if err := c.Unpack(e.ICCID, e.packed); err != nil {
		return nil, fmt.Errorf("card %s: %w", e.ICCID, err)
	}
	return c, nil
}

// Snapshot is some cards at one instant.
type Snapshot struct {
	View
	// Revision is how far the feed has come.
	Revision int64
	Entries  []Entry
}

// Read gives up to ScriptCards cards.
func (q *Queue) Read(ctx context.Context, iccids []string) (Snapshot, error) {
	known := q.Rules()
	snapshot := Snapshot{Entries: make([]Entry, len(iccids))}
	args := append(make([]any, 0, 1+len(iccids)), known.Stamp)
	for i, iccid := range iccids {
		snapshot.Entries[i] = Entry{ICCID: iccid, key: card.Squeeze(iccid)}
		args = append(args, snapshot.Entries[i].key)
	}
	reply, err := q.Run(ctx, readScript, args...)
	if err != nil {
		return snapshot, err
	}
	if snapshot.View, err = q.view(reply.List(), known); err != nil {
		return snapshot, err
	}
	snapshot.Revision = reply.Int()
	values := reply.List()
	for i := range snapshot.Entries {
		snapshot.Entries[i].packed = values.Text()
	}
	for leases := reply.List(); leases.Len() > 0; {
		lease := leases.List()
		entry := &snapshot.Entries[lease.Int()]
		entry.Holder = &Holder{Lane: card.Lane(lease.Int()), Since: timeOf(lease.Int()), ExpiresAt: time.UnixMilli(lease.Int())}
	}
	return snapshot, nil
}

func timeOf(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}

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
	packed, record []byte
	// score is the card's in the normal lane.
	score int64
}

// ErrOvertaken means that the feed has passed the revision that a change was read at.
var ErrOvertaken = errors.New("the feed has moved on")

// Update applies changes, each to a different card, and places the cards anew.
// Unless unreached is 0, it stops with ErrOvertaken once the feed reaches that revision.
func (q *Queue) Update(ctx context.Context, unreached int64, changes []*Change) error {
	return q.apply(ctx, commitScript, "update", unreached, changes)
}

// Finish applies the last changes that leases make to cards, and frees the cards.
func (q *Queue) Finish(ctx context.Context, changes []*Change) error {
	return q.apply(ctx, finishScript, "finish", 0, changes)
}

func (q *Queue) apply(ctx context.Context, script keyspace.Script, mode string, unreached int64, changes []*Change) error {
	for pending := range slices.Chunk(changes, ScriptCards) {
		// One commit checks one stamp, so what was seen must all be by the same rules.
		rules := pending[0].view.Rules
		fresh := rules != nil && !slices.ContainsFunc(pending, func(c *Change) bool { return c.view.Rules != rules })
		for ; len(pending) > 0; fresh = false {
			if !fresh {
				if err := q.reread(ctx, unreached, pending); err != nil {
					return err
				}
			}
			var err error
			if pending, err = q.commit(ctx, script, mode, unreached, pending); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *Queue) reread(ctx context.Context, unreached int64, changes []*Change) error {
	iccids := make([]string, len(changes))
	for i, change := range changes {
		iccids[i] = change.ICCID
	}
	snapshot, err := q.Read(ctx, iccids)
	if err != nil {
		return err
	}
	if unreached > 0 && snapshot.Revision >= unreached {
		return ErrOvertaken
	}
	for i, change := range changes {
		change.seen, change.view, change.planned = snapshot.Entries[i], snapshot.View, false
	}
	return nil
}

// The commit script's verdicts on a card.
const (
	written = iota
	conflict
	leaseLost
)

// commit makes one attempt, and returns the changes to make again.
func (q *Queue) commit(ctx context.Context, script keyspace.Script, mode string, unreached int64, changes []*Change) ([]*Change, error) {
	args := append(make([]any, 0, 3+5*len(changes)), changes[0].view.Rules.Stamp, unreached, mode)
	sent := make([]*Change, 0, len(changes))
	for _, change := range changes {
		if err := change.makePlan(); err != nil {
			return nil, err
		}
		if plan := &change.plan; change.token != "" || plan.record != nil || string(plan.packed) != change.seen.packed {
			// Pointers spare each argument a copy on the heap.
			args = append(args, &change.seen.key, &change.seen.packed, plan.packed, &change.token, plan.record)
			sent = append(sent, change)
		}
	}
	if len(sent) == 0 {
		return nil, nil
	}
	reply, err := q.Run(ctx, script, args...)
	if err != nil || reply.Len() == 0 {
		return sent, err
	}
	return slices.DeleteFunc(sent, func(change *Change) bool {
		verdict := reply.Int()
		change.Lost = verdict == leaseLost
		return verdict != conflict
	}), nil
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
		if c.plan.packed = slices.Clone(s.packed); draft.Journal {
			c.plan.record, err = proto.Marshal(&pb.JournalEntry{Cards: []*pb.JournalEntry_Card{{Iccid: c.ICCID, State: s.packed}}})
		}
	}
	c.planned = err == nil
	return err
}

// Scan gives the next few cards of a pass over them all, which starts and ends at cursor 0.
func (q *Queue) Scan(ctx context.Context, cursor uint64) (entries []Entry, next uint64, err error) {
	return q.scan(ctx, cursor, ScriptCards)
}

func (q *Queue) scan(ctx context.Context, cursor uint64, cards int64) (entries []Entry, next uint64, err error) {
	fields, next, err := q.Redis.HScan(ctx, q.Key("cards"), cursor, "", cards).Result()
	for pair := range slices.Chunk(fields, 2) {
		entries = append(entries, Entry{ICCID: card.Unsqueeze(pair[0]), key: pair[0], packed: pair[1]})
	}
	return entries, next, err
}

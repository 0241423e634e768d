package queue

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/simpoll/simpoll/libs/card"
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

// Cards unpacks those that Redis has.
func (s Snapshot) Cards() (cards []*card.Card, err error) {
	for _, entry := range s.Entries {
		c, err := entry.Card()
		if err != nil {
			return nil, err
		}
		if c != nil {
			cards = append(cards, c)
		}
	}
	return cards, nil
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

// Sample gives some cards of each of some bands, at random.
func (q *Queue) Sample(ctx context.Context, bands []card.Band) ([]*card.Card, error) {
	var iccids []string
	for _, band := range bands {
		keys, err := q.Redis.ZRandMember(ctx, q.Key("band:"+strconv.Itoa(int(band))), max(ScriptCards/len(bands), 1)).Result()
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			iccids = append(iccids, card.Unsqueeze(key))
		}
	}
	snapshot, err := q.Read(ctx, iccids)
	if err != nil {
		return nil, err
	}
	return snapshot.Cards()
}

// Scan gives the next few cards of a pass over them all, which starts and ends at cursor 0.
func (q *Queue) Scan(ctx context.Context, cursor uint64) (entries []Entry, next uint64, err error) {
	fields, next, err := q.Redis.HScan(ctx, q.Key("cards"), cursor, "", ScriptCards).Result()
	for pair := range slices.Chunk(fields, 2) {
		entries = append(entries, Entry{ICCID: card.Unsqueeze(pair[0]), key: pair[0], packed: pair[1]})
	}
	return entries, next, err
}

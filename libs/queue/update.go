package queue

import (
	"context"
	"errors"
	"slices"

	"github.com/simpoll/simpoll/libs/keyspace"
)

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
	sent := make([]*Change, 0, len(changes))
	for _, change := range changes {
		if err := change.makePlan(); err != nil {
			return nil, err
		}
		if change.token != "" || change.plan.record != "" || change.plan.packed != change.seen.packed {
			sent = append(sent, change)
		}
	}
	if len(sent) == 0 {
		return nil, nil
	}
	reply, err := q.Run(ctx, script, withColumns([]any{sent[0].view.Rules.Stamp, unreached, mode, len(sent)}, sent)...)
	if err != nil || reply.Len() == 0 {
		return sent, err
	}
	return slices.DeleteFunc(sent, func(change *Change) bool {
		verdict := reply.Int()
		change.Lost = verdict == leaseLost
		return verdict != conflict
	}), nil
}

// columns are the commit script's. They give pointers, which spares each argument a copy on the heap.
var columns = [...]func(*Change) *string{
	func(c *Change) *string { return &c.seen.key },
	func(c *Change) *string { return &c.seen.packed },
	func(c *Change) *string { return &c.plan.packed },
	func(c *Change) *string { return &c.token },
	func(c *Change) *string { return &c.plan.record },
}

// withColumns leaves out a column that is empty, because even an empty argument costs Redis time.
func withColumns(head []any, changes []*Change) []any {
	most := len(head) + len(columns)*(1+len(changes))
	args := append(make([]any, 0, most), head...)[:len(head)+len(columns)]
	for i, field := range columns {
		if args[len(head)+i] = most; slices.ContainsFunc(changes, func(c *Change) bool { return *field(c) != "" }) {
			args[len(head)+i] = len(args)
			for _, change := range changes {
				args = append(args, field(change))
			}
		}
	}
	return args
}

package queue

import (
	"context"
	"slices"

	"github.com/simpoll/simpoll/libs/card"
)

// Intake gathers cards that Redis is not expected to have, and so adds them without reading first.
type Intake struct {
	queue   *Queue
	view    View
	changes []*Change
}

// Intake begins one.
func (q *Queue) Intake(ctx context.Context) (*Intake, error) {
	snapshot, err := q.Read(ctx, nil)
	return &Intake{queue: q, view: snapshot.View}, err
}

// Add runs an edit that sets a new card, once and at once.
func (in *Intake) Add(iccid string, edit func(*Draft)) error {
	change := &Change{ICCID: iccid, Edit: edit, seen: Entry{ICCID: iccid, key: card.Squeeze(iccid)}, view: in.view}
	in.changes = append(in.changes, change)
	return change.makePlan()
}

// Commit adds the cards, and gives those that need an Update after all. unreached is as for Update.
func (in *Intake) Commit(ctx context.Context, unreached int64) (refused []string, err error) {
	sortByScore(in.changes)
	for changes := range slices.Chunk(in.changes, ScriptCards) {
		if changes, err = in.queue.commit(ctx, commitScript, "update", unreached, changes); err != nil {
			return nil, err
		}
		for _, change := range changes {
			refused = append(refused, change.ICCID)
		}
	}
	return refused, nil
}

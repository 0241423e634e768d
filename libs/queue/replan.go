package queue

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// The more cards that a step re-plans, the closer together they lie in their bands.
	replanStep = 20_000
	// Moving a card within a band of millions takes several times as long as any other write,
	// and longer still while Redis has forked and must copy each page that it touches.
	replanCards = 50
)

// Replan places the next cards by the current rules, resuming where any
// earlier call stopped. After the last it sets head's Planned.
func (q *Queue) Replan(ctx context.Context, head *Head, planKey string) error {
	cursor, _ := strconv.ParseUint(strings.TrimPrefix(head.PlanCursor, planKey+" "), 10, 64)
	moves, cursor, err := q.scanMisplaced(ctx, cursor)
	if err != nil {
		return err
	}
	sortByScore(moves)
	for some := range slices.Chunk(moves, replanCards) {
		if err := q.Update(ctx, 0, some); err != nil {
			return err
		}
	}
	if cursor == 0 {
		return q.steer(ctx, head, "", "planned", planKey, "plan_cursor", "")
	}
	return q.steer(ctx, head, "", "plan_cursor", planKey+" "+strconv.FormatUint(cursor, 10))
}

func forgive(d *Draft) { d.Journal = d.Card != nil && d.Rules.Forgive(d.Card, d.Now) }

// scanMisplaced goes on with a pass over the cards, and plans those that the rules would change.
func (q *Queue) scanMisplaced(ctx context.Context, cursor uint64) (moves []*Change, next uint64, err error) {
	snapshot, err := q.Read(ctx, nil)
	if err != nil {
		return nil, 0, err
	}
	// A scan may give a card twice.
	byCard := map[string]*Change{}
	for range replanStep / ScriptCards {
		var entries []Entry
		if entries, cursor, err = q.Scan(ctx, cursor); err != nil {
			return nil, 0, err
		}
		for _, entry := range entries {
			change := &Change{ICCID: entry.ICCID, Edit: forgive, seen: entry, view: snapshot.View}
			if err := change.makePlan(); err != nil {
				return nil, 0, err
			}
			if change.plan.packed != entry.packed {
				byCard[entry.ICCID] = change
			}
		}
		if cursor == 0 {
			break
		}
	}
	return slices.Collect(maps.Values(byCard)), cursor, nil
}

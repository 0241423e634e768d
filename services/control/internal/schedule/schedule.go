// Package schedule is control's way into the accounts' schedules in Redis.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/batch"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// Schedule reaches every account's queue and limiter.
type Schedule struct {
	Redis   redis.UniversalClient
	Pool    *pgxpool.Pool
	Catalog *catalog.Catalog
	// Missing is told each account that Redis turns out not to hold.
	Missing func(account string)

	accounts sync.Map
}

type account struct {
	queue   *queue.Queue
	limiter *limiter.Limiter
}

func (s *Schedule) account(id string) *account {
	known, ok := s.accounts.Load(id)
	if !ok {
		q := queue.New(s.Redis, id)
		known, _ = s.accounts.LoadOrStore(id, &account{q, limiter.New(q.Account, q)})
	}
	return known.(*account)
}

// Queue is an account's.
func (s *Schedule) Queue(id string) *queue.Queue { return s.account(id).queue }

// Limiter is an account's.
func (s *Schedule) Limiter(id string) *limiter.Limiter { return s.account(id).limiter }

// Forget drops what is kept for a deleted account.
func (s *Schedule) Forget(id string) { s.accounts.Delete(id) }

// Follow brings a card in Redis up to its row, and keeps whichever value was read later.
func Follow(d *queue.Draft, row *fleet.Card) {
	if d.Card != nil && d.Card.Revision >= row.Revision {
		return
	}
	if d.Card == nil {
		d.Add(row.ICCID).Control = row.Control
	} else if d.Card.Born != row.Born {
		// It has left and come back before the feed saw it go. Its requests stand.
		d.Card = &card.Card{ICCID: row.ICCID, Control: row.Control, Wants: d.Card.Wants}
	}
	c := d.Card
	if !d.Verified {
		// This Redis may have missed sends and outcomes that PostgreSQL has heard of.
		for action, until := range row.Control.Unsettled {
			c.Control.Unsettled[action] = card.Later(c.Control.Unsettled[action], until)
		}
		c.Control.LastSentAt = card.Later(c.Control.LastSentAt, row.Control.LastSentAt)
		c.Control.AbsorbConfirmation(&row.Control)
	}
	c.Profile = row.Profile
	c.Absorb(&row.Card)
	switch open := row.Open; {
	case open == nil:
		c.Command = card.Command{}
	case open.GetId() != c.Command.ID:
		c.Command = card.Command{
			ID: open.GetId(), Action: card.Action(open.GetAction()), Bulk: open.GetJobId() != "" || open.GetAutomatic(),
			IssuedAt: card.TimeFromProto(open.GetCreatedAt()), Deadline: card.TimeFromProto(open.GetDeadline()),
			State: card.CommandState(open.GetState()), Sends: int(open.GetSends()), Error: open.GetError(), NextAt: d.Now,
		}
		c.Command.Look = row.MayBeSuspendedUnseen()
	}
}

// Home is where PostgreSQL has a card.
type Home struct {
	ICCID, Account string
	Revision       int64
}

func (s *Schedule) homes(ctx context.Context, iccids []string) ([]Home, error) {
	const query = "SELECT iccid, account, revision FROM tb_iot_card WHERE iccid = "
	if len(iccids) == 1 {
		// Most requests are for one card, and planning would take longer than finding it.
		return db.Rows[Home](ctx, s.Pool, query+"$1", pgx.QueryExecModeCacheStatement, iccids[0])
	}
	return db.Rows[Home](ctx, s.Pool, query+"ANY($1)", iccids)
}

// Edit changes cards in Redis, first loading those that the feed has yet to
// bring. It passes over unknown cards. edit may be called more than once for a
// card, and at once for cards of different accounts.
//
// It returns the cards whose accounts are not in Redis. Those are not edited.
func (s *Schedule) Edit(ctx context.Context, iccids []string, edit func(*queue.Draft)) (unloaded []string, err error) {
	for len(iccids) > 0 {
		homes, err := s.homes(ctx, iccids)
		if err != nil {
			return nil, err
		}
		byAccount := map[string][]Home{}
		for _, home := range homes {
			byAccount[home.Account] = append(byAccount[home.Account], home)
		}
		var mu sync.Mutex
		iccids = nil
		batch.Each(slices.Collect(maps.Keys(byAccount)), func(id string) {
			left, editErr := s.editAccount(ctx, id, byAccount[id], edit)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case !errors.Is(editErr, queue.ErrNotLoaded):
				iccids, err = append(iccids, left...), cmp.Or(err, editErr)
			case !slices.ContainsFunc(s.Catalog.Current().Deleting, func(a *catalog.Account) bool { return a.ID == id }):
				s.Missing(id)
				unloaded = append(unloaded, left...)
			}
		})
		if err != nil {
			return nil, err
		}
		if len(iccids) > 0 && !daemon.Sleep(ctx, time.Millisecond) {
			return nil, ctx.Err()
		}
	}
	return unloaded, nil
}

// editAccount returns the cards that it could not edit.
func (s *Schedule) editAccount(ctx context.Context, id string, homes []Home, edit func(*queue.Draft)) ([]string, error) {
	behind := map[string]bool{}
	changes := make([]*queue.Change, len(homes))
	for i, home := range homes {
		behind[home.ICCID] = true
		changes[i] = &queue.Change{ICCID: home.ICCID, Edit: func(d *queue.Draft) {
			if d.Card == nil || d.Card.Revision < home.Revision {
				behind[home.ICCID] = true
				return
			}
			delete(behind, home.ICCID)
			edit(d)
		}}
	}
	if err := s.Queue(id).Update(ctx, 0, changes); err != nil || len(behind) == 0 {
		return slices.Collect(maps.Keys(behind)), err
	}

	left := slices.Collect(maps.Keys(behind))
	rows, err := fleet.Select(ctx, s.Pool, "WHERE iccid = ANY($1) AND account = $2", left, id)
	if err != nil || len(rows) == 0 {
		return left, err
	}
	// Once the feed has passed a row, the card may since have been deleted.
	oldest := slices.MinFunc(rows, func(a, b *fleet.Card) int { return cmp.Compare(a.Revision, b.Revision) })
	loads := make([]*queue.Change, 0, len(rows))
	for _, row := range rows {
		delete(behind, row.ICCID)
		loads = append(loads, &queue.Change{ICCID: row.ICCID, Edit: func(d *queue.Draft) {
			Follow(d, row)
			edit(d)
		}})
	}
	switch err := s.Queue(id).Update(ctx, oldest.Revision, loads); {
	case errors.Is(err, queue.ErrOvertaken):
		return left, nil
	case err != nil:
		return left, err
	}
	return slices.Collect(maps.Keys(behind)), nil
}

// LoadWait is how long a caller waits for an account that Redis lacks.
const LoadWait = 5 * time.Second

// AwaitLoad repeats a step for as long as it finds an account missing from Redis, but not for long.
func AwaitLoad(ctx context.Context, step func() error) error {
	for deadline := time.Now().Add(LoadWait); ; {
		err := step()
		if !errors.Is(err, queue.ErrNotLoaded) || time.Now().After(deadline) || !daemon.Sleep(ctx, 20*time.Millisecond) {
			return err
		}
	}
}

// EditAll is Edit, but waits a little for accounts that are not in Redis.
func (s *Schedule) EditAll(ctx context.Context, iccids []string, edit func(*queue.Draft)) error {
	return AwaitLoad(ctx, func() (err error) {
		if iccids, err = s.Edit(ctx, iccids, edit); err == nil && len(iccids) > 0 {
			return queue.ErrNotLoaded
		}
		return err
	})
}

// Read gives an account's cards as Redis has them, by ICCID. Those that it lacks are left out.
func (s *Schedule) Read(ctx context.Context, account string, iccids []string) (map[string]*card.Card, error) {
	cards := make(map[string]*card.Card, len(iccids))
	for some := range slices.Chunk(iccids, queue.ScriptCards) {
		snapshot, err := s.Queue(account).Read(ctx, some)
		if err != nil {
			return nil, err
		}
		found, err := snapshot.Cards()
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			cards[c.ICCID] = c
		}
	}
	return cards, nil
}

package webhooks

import (
	"context"
	"slices"
	"time"

	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

const (
	// A replica holds a webhook for holdFor from each renewal, and hangs up a margin before that.
	holdFor    = 5 * time.Second
	holdMargin = time.Second
	renewEvery = 500 * time.Millisecond
)

// A hold is this replica's right to deliver one version of a webhook.
type hold struct {
	ID      int32
	Version int64
}

// A shift is a courier at work.
type shift struct {
	cancel context.CancelFunc
	expiry *time.Timer
	ended  chan struct{}
}

func (s *shift) end() {
	s.expiry.Stop()
	s.cancel()
	<-s.ended
}

// Run takes the webhooks that no other replica holds, and keeps a courier at work on each, until ctx ends.
func (w *Webhooks) Run(ctx context.Context) {
	shifts := map[hold]*shift{}
	defer w.release(ctx, shifts)
	trouble := daemon.NewTrouble(w.service.Log, "holding webhooks")
	for ok := true; ok; ok = w.changed.Wait(ctx, renewEvery) {
		trouble.Note(ctx, w.renew(ctx, shifts))
	}
}

func (w *Webhooks) renew(ctx context.Context, shifts map[hold]*shift) error {
	until := time.Now().Add(holdFor - holdMargin)
	asking, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	holds, err := db.Rows[hold](asking, w.store.Pool, `UPDATE tb_webhook SET holder = $1, held_until = now() + $2::interval
		WHERE id IN (SELECT id FROM tb_webhook WHERE NOT disabled AND (holder = $1 OR held_until < now()) ORDER BY id FOR UPDATE)
		RETURNING id, version`, w.service.ID, holdFor)
	if err != nil {
		return err
	}
	for h, s := range shifts {
		if !slices.Contains(holds, h) || !s.expiry.Reset(time.Until(until)) {
			s.end()
			delete(shifts, h)
		}
	}
	for _, h := range holds {
		if shifts[h] == nil {
			shifts[h] = w.startShift(ctx, h, until)
		}
	}
	return nil
}

func (w *Webhooks) startShift(ctx context.Context, h hold, until time.Time) *shift {
	ctx, cancel := context.WithCancel(ctx)
	s := &shift{cancel: cancel, expiry: time.AfterFunc(time.Until(until), cancel), ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		w.service.Supervise(ctx, "webhook", (&courier{Webhooks: w, hold: h}).run)
	}()
	return s
}

// release lets another replica take over at once.
func (w *Webhooks) release(ctx context.Context, shifts map[hold]*shift) {
	for _, s := range shifts {
		s.end()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = w.store.Pool.Exec(ctx, "UPDATE tb_webhook SET held_until = 'epoch' WHERE holder = $1", w.service.ID) // Otherwise the holds expire.
}

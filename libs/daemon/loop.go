package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// Sleep waits, and reports whether ctx outlasted the wait.
func Sleep(ctx context.Context, d time.Duration) bool { return Bell(nil).Wait(ctx, d) }

// Bell wakes one loop. Rings that come while it works count as one.
type Bell chan struct{}

// NewBell makes a Bell.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wait waits for a ring, or at most d, and reports whether ctx outlasted the wait.
func (b Bell) Wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-b:
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Broadcast wakes any number of waiters. The zero value is ready.
type Broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next is closed at the next Send. Take it before looking at the state that it announces.
func (b *Broadcast) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Send wakes the waiters.
func (b *Broadcast) Send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

const troubleLogGap = 30 * time.Second

// Trouble logs the errors of something that is tried again and again, without flooding.
type Trouble struct {
	log  zerolog.Logger
	what string

	mu       sync.Mutex
	loggedAt time.Time
	failures int
	open     bool
}

// NewTrouble makes a Trouble for an activity.
func NewTrouble(log zerolog.Logger, what string) *Trouble { return &Trouble{log: log, what: what} }

// Note takes the result of one try. Errors after ctx has ended are the shutdown's doing.
func (t *Trouble) Note(ctx context.Context, err error) {
	t.NoteAbout(ctx, err, func(*zerolog.Event) {})
}

// NoteAbout is Note, with more fields for the error's line.
func (t *Trouble) NoteAbout(ctx context.Context, err error, about func(*zerolog.Event)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err == nil && t.open:
		t.open = false
		t.log.Info().Msg(t.what + ": working again")
	case err != nil && ctx.Err() == nil:
		if t.failures++; time.Since(t.loggedAt) >= troubleLogGap {
			t.log.Error().Func(about).Err(err).Int("failures", t.failures).Msg(t.what)
			t.loggedAt, t.failures, t.open = time.Now(), 0, true
		}
	}
}

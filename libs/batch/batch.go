// Package batch lets concurrent callers share round trips. A caller that finds
// it idle goes at once, unless it offers to wait, and those who come meanwhile
// go together next.
package batch

import (
	"context"
	"sync"
	"time"
)

// Batcher gathers items for one function.
type Batcher[T any] struct {
	size  int
	flush func([]T) error

	mu      sync.Mutex
	waiting []*group[T]
	running bool
}

type group[T any] struct {
	items []T
	then  []func(error)
	// A batch that is not due waits for more items, until its timer fires.
	due   bool
	timer *time.Timer
}

// New makes a Batcher that calls flush with one batch at a time. A batch passes
// size only if one caller's items do. Results go back through the items.
func New[T any](size int, flush func([]T) error) *Batcher[T] {
	return &Batcher[T]{size: size, flush: flush}
}

// Do flushes the items in one batch, and returns its error. If ctx ends first,
// they are still flushed.
func (b *Batcher[T]) Do(ctx context.Context, items ...T) error {
	done := make(chan error, 1)
	b.Send(items, 0, func(err error) { done <- err })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Send is Do without the wait. The items may wait so long for their batch to fill.
// then is told the batch's error, and must not block.
func (b *Batcher[T]) Send(items []T, patience time.Duration, then func(error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.waiting); n > 0 && len(b.waiting[n-1].items)+len(items) > b.size {
		b.release(b.waiting[n-1])
		b.waiting = append(b.waiting, &group[T]{})
	} else if n == 0 {
		b.waiting = append(b.waiting, &group[T]{})
	}
	g := b.waiting[len(b.waiting)-1]
	g.items, g.then = append(g.items, items...), append(g.then, then)
	switch {
	case patience == 0 || len(g.items) >= b.size:
		b.release(g)
	case g.timer == nil:
		g.timer = time.AfterFunc(patience, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.release(g)
		})
	}
}

func (b *Batcher[T]) release(g *group[T]) {
	if g.due = true; g.timer != nil {
		g.timer.Stop()
	}
	if !b.running {
		b.running = true
		go b.drain()
	}
}

// Backlog is how many batches wait their turn.
func (b *Batcher[T]) Backlog() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting)
}

func (b *Batcher[T]) drain() {
	for g := b.next(); g != nil; g = b.next() {
		err := b.flush(g.items)
		for _, then := range g.then {
			then(err)
		}
	}
}

func (b *Batcher[T]) next() *group[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running = len(b.waiting) > 0 && b.waiting[0].due; !b.running {
		return nil
	}
	g := b.waiting[0]
	b.waiting[0], b.waiting = nil, b.waiting[1:]
	return g
}

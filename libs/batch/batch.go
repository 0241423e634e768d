// Package batch lets concurrent callers share round trips. A caller that finds
// it idle goes at once, and those who come meanwhile go together next.
package batch

import (
	"context"
	"sync"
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
	b.Send(items, func(err error) { done <- err })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Send is Do without the wait. then is told the batch's error, and must not block.
func (b *Batcher[T]) Send(items []T, then func(error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.waiting); n == 0 || len(b.waiting[n-1].items)+len(items) > b.size {
		b.waiting = append(b.waiting, &group[T]{})
	}
	g := b.waiting[len(b.waiting)-1]
	g.items, g.then = append(g.items, items...), append(g.then, then)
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
	if b.running = len(b.waiting) > 0; !b.running {
		return nil
	}
	g := b.waiting[0]
	b.waiting[0], b.waiting = nil, b.waiting[1:]
	return g
}

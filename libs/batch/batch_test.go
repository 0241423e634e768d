package batch

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestThoseWhoComeDuringAFlushGoTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		release, errFull := make(chan struct{}), errors.New("full")
		b := New(4, func(items []int) error {
			<-release
			if sizes = append(sizes, len(items)); len(items) == 4 {
				return errFull
			}
			return nil
		})
		var all sync.WaitGroup
		results := make([]error, 7)
		for i := range results {
			all.Go(func() { results[i] = b.Do(t.Context(), i) })
			synctest.Wait()
		}
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, b.Do(gone, 7), context.Canceled)
		assert.Equal(t, 2, b.Backlog())
		close(release)
		all.Wait()
		assert.Equal(t, []int{1, 4, 3}, sizes)
		assert.Equal(t, []error{nil, errFull, errFull, errFull, errFull, nil, nil}, results)
	})
}

func TestPatientItemsWaitUntilTheBatchIsFullOrDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flushed := make(chan []int, 1)
		b := New(3, func(items []int) error {
			flushed <- items
			return nil
		})
		expect := func(after time.Duration, items ...int) {
			began := time.Now()
			assert.Equal(t, items, <-flushed)
			assert.Equal(t, after, time.Since(began))
		}
		send := func(patience time.Duration, items ...int) { b.Send(items, patience, func(error) {}) }
		send(time.Second, 1)
		send(time.Second, 2)
		expect(time.Second, 1, 2)

		send(time.Second, 3)
		send(0, 4)
		expect(0, 3, 4)

		send(time.Second, 5, 6)
		send(time.Second, 7, 8)
		expect(0, 5, 6)
		send(time.Second, 9)
		expect(0, 7, 8, 9)
	})
}

package batch

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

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

package lab

import (
	"context"
	"fmt"
	"time"
)

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Await waits for a condition. It is late by at most a fiftieth of the wait, so it can time things.
func Await(ctx context.Context, what string, patience time.Duration, condition func() (bool, error)) error {
	for began := time.Now(); time.Since(began) < patience; {
		done, err := condition()
		if done && err == nil {
			return nil
		}
		if err == nil {
			err = Sleep(ctx, max(time.Since(began)/50, 5*time.Millisecond))
		}
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
	return fmt.Errorf("gave up waiting for %s after %s", what, patience)
}

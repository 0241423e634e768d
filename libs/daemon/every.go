package daemon

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// A step is cancelled after stepLimit, which frees one that waits on a dependency. Long work goes on in the next.
	stepLimit = 5 * time.Minute
	// One that has not ended even so is stuck, and only a restart cures that.
	stuckAfter = stepLimit + time.Minute
)

// Every supervises a loop that runs a step now and then at intervals, logging
// its errors. /healthz fails if it gets stuck.
func (s *Service) Every(ctx context.Context, name string, interval time.Duration, step Check) {
	trouble := NewTrouble(s.Log, name)
	var beganAt atomic.Pointer[time.Time]
	s.LiveWhen(name, func(context.Context) error {
		if began := beganAt.Load(); began != nil && time.Since(*began) > stuckAfter {
			return fmt.Errorf("stuck for %s", time.Since(*began).Round(time.Second))
		}
		return nil
	})
	// The steps share a context until one overruns, because what a step starts may outlast it.
	steps := func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		for {
			began, overrun := time.Now(), time.AfterFunc(stepLimit, cancel)
			beganAt.Store(&began)
			trouble.Note(ctx, step(ctx))
			beganAt.Store(nil)
			if overrun.Stop(); !Sleep(ctx, time.Until(began.Add(interval))) {
				return
			}
		}
	}
	s.Go(ctx, name, func(ctx context.Context) {
		for ctx.Err() == nil {
			steps(ctx)
		}
	})
}

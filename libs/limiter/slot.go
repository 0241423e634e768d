package limiter

import (
	"context"
	"crypto/rand"
	"time"
)

// slotPoll is how often a waiter asks for a slot that another process may free.
const slotPoll = 3 * time.Millisecond

// TakeSlot waits for one of the account's max_concurrent_calls slots, which is
// then held for ttl. It returns the slot's id.
func (l *Limiter) TakeSlot(ctx context.Context, rank Rank, deadline time.Time, ttl time.Duration) (string, error) {
	id := rand.Text()
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, ErrWaitedTooLong)
	defer cancel()
	for began := time.Now(); ; {
		if held, _ := l.HoldSlot(ctx, id, rank, ttl); held {
			return id, nil
		}
		select {
		case <-l.slotFreed:
		// A long wait means slow calls, beside which a later look costs little.
		case <-time.After(min(slotPoll+time.Since(began)/20, maxPause)):
		case <-ctx.Done():
			_ = l.FreeSlot(ctx, id) // Its place in line soon expires anyway.
			return "", context.Cause(ctx)
		}
	}
}

// HoldSlot renews a slot, or takes it if it is this caller's turn.
func (l *Limiter) HoldSlot(ctx context.Context, id string, rank Rank, ttl time.Duration) (bool, error) {
	most := l.source.Rules().MaxConcurrent
	if most == 0 {
		return true, nil
	}
	reply, err := l.account.Run(ctx, slotScript, id, max(ttl.Milliseconds(), 1), most, rank == Urgent || rank == Probe)
	return reply.Bool(), err
}

// FreeSlot gives a slot back, even if ctx has ended.
func (l *Limiter) FreeSlot(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisTimeout)
	defer cancel()
	_, err := l.account.Run(ctx, slotScript, id, 0)
	select {
	case l.slotFreed <- struct{}{}:
	default:
	}
	return err
}

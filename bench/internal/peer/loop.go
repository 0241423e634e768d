package peer

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/simpoll/simpoll/bench/internal/fleet"
)

// OpenLoop gives a bare loop over the fleet. It keeps no schedule, so no system can be faster.
func OpenLoop(_ context.Context, order Order) (Queue, error) { return loop{order}, nil }

type loop struct{ order Order }

func (loop) Load(context.Context, int) error { return nil }

func (loop) Request(context.Context, string) error { return errors.ErrUnsupported }

func (l loop) Work(ctx context.Context, check Check) error {
	var (
		next atomic.Int64
		all  errgroup.Group
	)
	for range l.order.Workers {
		all.Go(func() (err error) {
			for err == nil && ctx.Err() == nil {
				err = check(context.WithoutCancel(ctx), fleet.ICCID(int(next.Add(1))%l.order.Cards))
			}
			return err
		})
	}
	return all.Wait()
}

package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/simpoll/simpoll/libs/daemon"
)

// patience is whether, and how long, a command waits for its work to end.
type patience struct {
	wait bool
	// limit is 0 if there is none.
	limit time.Duration
}

func bindPatience(cmd *cobra.Command, usage string) *patience {
	p := &patience{}
	cmd.Flags().BoolVar(&p.wait, "wait", false, usage)
	p.bindLimit(cmd)
	return p
}

func (p *patience) bindLimit(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&p.limit, "max-wait", 0, "wait, but give up after this long; the work goes on")
}

func (p *patience) waits() bool { return p.wait || p.limit > 0 }

// await refreshes a value until it has ended or patience has, and rides out control's outages.
func await[T any](ctx context.Context, p *patience, value T, ended func(T) bool, refresh func() (T, error)) (T, error) {
	started := time.Now()
	for pause := 50 * time.Millisecond; p.waits() && !ended(value); pause = min(2*pause, 500*time.Millisecond) {
		if p.limit > 0 && time.Since(started) >= p.limit {
			break
		}
		if !daemon.Sleep(ctx, pause) {
			return value, ctx.Err()
		}
		if fresh, err := refresh(); err == nil {
			value = fresh
		} else if !outage(err) {
			return value, err
		}
	}
	return value, nil
}

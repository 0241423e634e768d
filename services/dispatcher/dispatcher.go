// Package dispatcher is the service that leases due cards and offers them to
// executors, just fast enough to keep a short line at each account's limiter.
package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/worker"
)

// Config is a dispatcher's settings.
type Config struct{ worker.Settings }

// DefaultConfig is the Config before any file or variable.
func DefaultConfig() Config { return Config{worker.Defaults("127.0.0.1:7702")} }

type dispatcher struct {
	*worker.Worker
	config Config
	// loops holds each account's *loop.
	loops     sync.Map
	executors atomic.Int64
}

// Run dispatches until ctx ends.
func Run(ctx context.Context, config Config) error {
	w, err := worker.Start(ctx, config.Settings)
	if err != nil {
		return err
	}
	defer w.Close()
	if !w.AwaitRedis(ctx) {
		return nil
	}
	d := &dispatcher{Worker: w, config: config}
	d.LiveWhen("loops", d.checkLoops)
	d.Go(ctx, "listening for wake-ups", func(ctx context.Context) { keyspace.Wake.Listen(ctx, d.Redis, d.wake) })
	d.Every(ctx, "heartbeat", time.Second, d.beat)
	d.Every(ctx, "counting executors", 250*time.Millisecond, d.countExecutors)
	d.Follow(ctx, &pb.WatchConfigRequest{}, func() {}, d.runLoop)
	return nil
}

func (d *dispatcher) wake(account string) {
	if l, ok := d.loops.Load(account); ok {
		l.(*loop).woken.Store(true)
		l.(*loop).bell.Ring()
	}
}

func (d *dispatcher) beat(ctx context.Context) error {
	return errors.Join(
		d.Redis.Set(ctx, keyspace.SchedulerHeartbeat, d.ID, 2*time.Second).Err(),
		keyspace.Dispatchers.Beat(ctx, d.Redis, d.ID),
	)
}

// countExecutors matters because nothing is claimed without one, so NSQ cannot fill up.
func (d *dispatcher) countExecutors(ctx context.Context) error {
	alive, err := keyspace.Executors.Alive(ctx, d.Redis)
	if err != nil {
		return err
	}
	if count := int64(len(alive)); d.executors.Swap(count) < count {
		for _, l := range d.loops.Range {
			l.(*loop).bell.Ring()
		}
	}
	return nil
}

// Every wait in a loop has a timeout, so one that is silent for this long is stuck.
const stuckAfter = time.Minute

func (d *dispatcher) checkLoops(context.Context) error {
	for account, l := range d.loops.Range {
		if silent := time.Since(*l.(*loop).turnedAt.Load()); silent > stuckAfter+d.idle() {
			return fmt.Errorf("account %s has been stuck for %s", account, silent.Round(time.Second))
		}
	}
	return nil
}

// idle is the longest that a loop sleeps. Each turn renews its lock, so a stuck loop loses it.
func (d *dispatcher) idle() time.Duration { return min(d.config.DispatchInterval, d.config.Lease/3) }

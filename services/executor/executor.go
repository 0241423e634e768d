// Package executor is the service that calls carriers. It runs the leases that
// dispatchers offer, and writes the results back to Redis.
package executor

import (
	"context"
	"sync"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/builtin"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/transport"
	"github.com/simpoll/simpoll/libs/trial"
	"github.com/simpoll/simpoll/libs/worker"
	"github.com/simpoll/simpoll/services/executor/internal/runner"
)

// Config is an executor's settings.
type Config struct {
	worker.Settings
	// Connectors must be those that control has.
	Connectors []carrier.Connector `koanf:"-"`
}

// DefaultConfig is the Config before any file or variable.
func DefaultConfig() Config {
	return Config{Settings: worker.Defaults("127.0.0.1:7703"), Connectors: builtin.Connectors()}
}

// Run executes until ctx ends, and then lets the calls under way end within the grace period.
func Run(ctx context.Context, config Config) error {
	w, err := worker.Start(ctx, config.Settings)
	if err != nil {
		return err
	}
	defer w.Close()
	if !w.AwaitRedis(ctx) {
		return nil
	}
	shared := runner.NewShared(w.Service, config.Settings, config.Connectors)
	// Until it knows the accounts an executor is of no use, and is not counted.
	announce := sync.OnceFunc(func() {
		w.Every(ctx, "heartbeat", 500*time.Millisecond, func(ctx context.Context) error {
			return keyspace.Executors.Beat(ctx, w.Redis, w.ID)
		})
		trials := trial.NewMailbox(w.Redis, config.ServiceToken)
		w.Every(ctx, "taking tests of accounts", 200*time.Millisecond, func(ctx context.Context) error { return trials.Serve(ctx, w.Service, shared.Try) })
		w.Go(ctx, "leaving", func(ctx context.Context) { leave(ctx, w) })
	})
	w.Follow(ctx, &pb.WatchConfigRequest{WithCredentials: true}, announce, func(ctx context.Context, account *worker.Account) {
		r := runner.Start(ctx, shared, account)
		defer r.Drain()
		w.Nodes.Subscribe(ctx, transport.Subscription{Account: account.ID, MessageTimeout: config.NSQMsgTimeout, Take: r.Take})
	})
	return nil
}

func leave(ctx context.Context, w *worker.Worker) {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = keyspace.Executors.Leave(ctx, w.Redis, w.ID) // Otherwise its heartbeat expires.
}

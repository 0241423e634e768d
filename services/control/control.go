// Package control is the service that owns PostgreSQL and serves the API. It
// feeds the schedule in Redis, and stores the results that come back.
package control

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/simpoll/simpoll/console"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/trial"
	"github.com/simpoll/simpoll/services/control/internal/api"
	"github.com/simpoll/simpoll/services/control/internal/audit"
	"github.com/simpoll/simpoll/services/control/internal/autostop"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/events"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/history"
	"github.com/simpoll/simpoll/services/control/internal/imports"
	"github.com/simpoll/simpoll/services/control/internal/jobs"
	"github.com/simpoll/simpoll/services/control/internal/keeper"
	"github.com/simpoll/simpoll/services/control/internal/metrics"
	"github.com/simpoll/simpoll/services/control/internal/requests"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
	"github.com/simpoll/simpoll/services/control/internal/server"
	"github.com/simpoll/simpoll/services/control/internal/staleness"
	"github.com/simpoll/simpoll/services/control/internal/webhooks"
)

const shutdownGrace = 10 * time.Second

// Run serves until ctx ends. It waits for PostgreSQL and Redis, and migrates the database.
func Run(ctx context.Context, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	poolConfig, _ := db.ParseURL(config.PostgresURL) // Validate has checked it.
	pool, err := pgxpool.NewWithConfig(ctx, poolConfig)
	if err != nil {
		return err
	}
	defer pool.Close()
	service, err := daemon.Start(ctx, config.Base)
	if err != nil {
		return err
	}
	defer service.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var started atomic.Bool
	service.ReadyWhen("postgres", pool.Ping)
	service.ReadyWhen("control", func(context.Context) error {
		if !started.Load() || ctx.Err() != nil {
			return errors.New("starting or stopping")
		}
		return nil
	})
	parts := assemble(ctx, config, service, pool)
	listener, err := config.Listen(ctx, config.GRPCListen, "h2")
	if err != nil {
		return daemon.Invalid("grpc_listen", err)
	}
	auditLog := &audit.Log{Pool: pool}
	front, err := server.Start(listener, server.Options{
		Log: config.Log, Metrics: service.Metrics, AdminToken: config.AdminToken, ServiceToken: config.ServiceToken,
		Catalog: parts.Catalog, Audit: auditLog, Register: parts.Register,
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	service.Mux.Handle("/v1/", front.REST)
	service.Mux.Handle("/", console.Handler())
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		service.StopHTTP(ctx)
		front.Stop(ctx)
	}()

	if ready, err := awaitStores(ctx, service, parts); !ready {
		return err
	}
	startLoops(ctx, service, parts)
	service.Every(ctx, "pruning the audit log", time.Second, func(ctx context.Context) error {
		return auditLog.Prune(ctx, parts.Catalog.Current().Settings.Retention)
	})
	if len(config.OldSecretKeys) > 0 {
		keepResealing(ctx, service, parts.Catalog)
	}
	front.Open()
	started.Store(true)
	config.Log.Info().Stringer("grpc", listener.Addr()).Msg("serving")
	<-ctx.Done()
	return nil
}

func assemble(ctx context.Context, config Config, service *daemon.Service, pool *pgxpool.Pool) *api.API {
	sealer, _ := config.sealer() // Validate has checked it.
	a := &api.API{Catalog: catalog.New(pool, sealer, config.Connectors), Serving: ctx}
	a.Store = &fleet.Store{Pool: pool, Catalog: a.Catalog, Events: &events.Log{Pool: pool}}
	a.Schedule = &schedule.Schedule{Redis: service.Redis, Pool: pool, Catalog: a.Catalog}
	a.Keeper = keeper.New(service, a.Store, a.Schedule)
	a.Store.Revised, a.Schedule.Missing = a.Keeper.Nudge, a.Keeper.Nudge
	a.Requester = requests.New(a.Schedule, a.Keeper.Align)
	a.Jobs = jobs.New(a.Store, a.Schedule, a.Requester)
	a.Importer = imports.New(a.Store)
	a.Staleness = staleness.New(a.Store.Pool)
	a.Webhooks = webhooks.New(service, a.Store)
	a.Trials = trial.NewMailbox(service.Redis, config.ServiceToken)
	return a
}

func awaitStores(ctx context.Context, service *daemon.Service, a *api.API) (ready bool, fatal error) {
	ready = service.Await(ctx, "postgres", func(ctx context.Context) error {
		err := db.Migrate(ctx, a.Store.Pool)
		if err == nil {
			_, err = a.Catalog.Fresh(ctx)
		}
		if err == nil {
			_, err = a.Catalog.Reseal(ctx)
		}
		if errors.Is(err, catalog.ErrWrongKey) {
			fatal, err = daemon.Invalid("secret_key", catalog.ErrWrongKey), nil
		}
		return err
	})
	return ready && fatal == nil && service.AwaitRedis(ctx), fatal
}

// keepResealing is for what the replicas that still have another key seal in the meantime.
func keepResealing(ctx context.Context, service *daemon.Service, c *catalog.Catalog) {
	settled := false
	service.Every(ctx, "sealing secrets with the current key", time.Second, func(ctx context.Context) error {
		found, err := c.Reseal(ctx)
		if err == nil && found == 0 && !settled {
			service.Log.Info().Msg("every stored secret is sealed with the current key")
		}
		settled = err == nil && found == 0
		return err
	})
}

func startLoops(ctx context.Context, service *daemon.Service, a *api.API) {
	a.Keeper.Start(ctx)
	service.Every(ctx, "checking PostgreSQL's schema", time.Second, func(ctx context.Context) error { return db.CheckRelease(ctx, a.Store.Pool) })
	service.Metrics.MustRegister(&metrics.Collector{Stats: a.AllStats})
	service.Every(ctx, "following other replicas' changes", 200*time.Millisecond, func(ctx context.Context) error {
		_, err := a.Catalog.Fresh(ctx)
		return err
	})
	service.Every(ctx, "stopping cards at their limits", 500*time.Millisecond, func(ctx context.Context) error { return autostop.Sweep(ctx, a.Store) })
	service.Every(ctx, "counting requests", time.Second, a.Requester.FlushCounts)
	service.Every(ctx, "surveying read times", 2*time.Second, a.Staleness.Survey)
	service.Every(ctx, "finishing imports", time.Second, a.Importer.FinishOrphans)
	service.Every(ctx, "clearing staged imports", time.Second, a.Importer.Clear)
	service.Go(ctx, "webhooks", a.Webhooks.Run)
	service.Go(ctx, "history", func(ctx context.Context) {
		(&history.Recorder{Pool: a.Store.Pool}).Run(ctx, daemon.NewTrouble(service.Log, "recording history"), a.AllStats)
	})
	service.Go(ctx, "jobs", func(ctx context.Context) { a.Jobs.Run(ctx, daemon.NewTrouble(service.Log, "feeding jobs")) })
}

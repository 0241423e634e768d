// Package lab runs what the benchmark measures: Redis, PostgreSQL, simpoll and
// its peers, all on loopback.
package lab

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/localdb"
)

// The servers' settings, the same for every system. Both keep their data through a crash.
const (
	RedisSettings    = "appendonly=yes appendfsync=everysec auto-aof-rewrite-min-size=2gb save="
	PostgresSettings = "fsync=on synchronous_commit=on shared_buffers=2GB max_wal_size=16GB checkpoint_timeout=15min " +
		"maintenance_work_mem=512MB random_page_cost=1.1 jit=off max_connections=200"
)

// Benchmark names this process, which is also the HTTP carrier and the API's client.
const Benchmark = "benchmark"

// Lab is one Redis and one PostgreSQL.
type Lab struct {
	Redis *redis.Client
	// DB is connected to the database that Empty made, which PostgresURL names.
	DB                    *pgx.Conn
	RedisURL, PostgresURL string
	// Dir is for files that end with the Lab.
	Dir string

	root, self      string
	redis, postgres *localdb.Server
}

// Open starts the servers. Call Close even if it fails.
func (l *Lab) Open(ctx context.Context) (err error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/simpoll/simpoll").Output()
	if err != nil {
		return fmt.Errorf("finding the checkout: %w", err)
	}
	l.root = strings.TrimSpace(string(root))
	if l.self, err = os.Executable(); err != nil {
		return err
	}
	if l.Dir, err = os.MkdirTemp("", "simpoll-bench-"); err != nil {
		return err
	}
	redisOptions, postgresOptions := localdb.Options{Dir: filepath.Join(l.Dir, "redis")}, localdb.Options{Dir: filepath.Join(l.Dir, "postgres")}
	for setting := range strings.FieldsSeq(RedisSettings) {
		redisOptions.Args = append(redisOptions.Args, strings.Split("--"+setting, "=")...)
	}
	for setting := range strings.FieldsSeq(PostgresSettings) {
		postgresOptions.Args = append(postgresOptions.Args, "-c", setting)
	}
	if l.redis, err = localdb.StartRedis(ctx, redisOptions); err != nil {
		return err
	}
	l.RedisURL = l.redis.URL()
	l.Redis = redis.NewClient(&redis.Options{Addr: l.redis.Addr(), Password: l.redis.Password(), ReadTimeout: -1})
	if l.postgres, err = localdb.StartPostgres(ctx, postgresOptions); err != nil {
		return err
	}
	address, err := url.Parse(l.postgres.URL())
	if err != nil {
		return err
	}
	address.Path = "bench"
	l.PostgresURL = address.String()
	return l.Empty(ctx)
}

// Close ends the servers, and deletes their data.
func (l *Lab) Close() error {
	for _, server := range []*localdb.Server{l.redis, l.postgres} {
		if server != nil {
			server.Kill()
		}
	}
	return os.RemoveAll(l.Dir)
}

// Empty leaves the servers with no data.
func (l *Lab) Empty(ctx context.Context) error {
	admin, err := pgx.Connect(ctx, l.postgres.URL())
	if err != nil {
		return err
	}
	defer admin.Close(ctx)
	if l.DB != nil {
		_ = l.DB.Close(ctx) // The drop would end it anyway.
	}
	for _, statement := range []string{"DROP DATABASE IF EXISTS bench WITH (FORCE)", "CREATE DATABASE bench"} {
		if _, err := admin.Exec(ctx, statement); err != nil {
			return err
		}
	}
	l.DB, err = pgx.Connect(ctx, l.PostgresURL)
	return errors.Join(err, l.EmptyRedis(ctx))
}

// EmptyRedis leaves Redis with no keys, and with no log of them to rewrite later.
func (l *Lab) EmptyRedis(ctx context.Context) error {
	return errors.Join(l.Redis.FlushAll(ctx).Err(),
		l.Redis.ConfigSet(ctx, "appendonly", "no").Err(), l.Redis.ConfigSet(ctx, "appendonly", "yes").Err())
}

// RenewRedis starts an empty one, whose memory no earlier run has fragmented.
func (l *Lab) RenewRedis(ctx context.Context) error {
	l.redis.Kill()
	return errors.Join(os.RemoveAll(filepath.Join(l.Dir, "redis", "appendonlydir")), l.redis.Start(ctx))
}

// Vacuum does now the upkeep that one system leaves PostgreSQL, so that the next does not pay for it.
func (l *Lab) Vacuum(ctx context.Context) error {
	_, err := l.DB.Exec(ctx, "VACUUM ANALYZE")
	return err
}

// Settle is Vacuum after a bulk load, which also leaves much to be written.
func (l *Lab) Settle(ctx context.Context) error {
	err := l.Vacuum(ctx)
	if err == nil {
		_, err = l.DB.Exec(ctx, "CHECKPOINT")
	}
	return err
}

// Pids names the servers, the benchmark and some more processes.
func (l *Lab) Pids(more ...*Process) Pids {
	pids := Pids{l.redis.Pid(): "Redis", l.postgres.Pid(): "PostgreSQL", os.Getpid(): Benchmark}
	for _, p := range more {
		pids[p.Pid()] = p.Name
	}
	return pids
}

// BuildAsynq builds that peer from its own module.
func (l *Lab) BuildAsynq(ctx context.Context) (Program, error) {
	program := Program{Name: "asynq", Path: filepath.Join(l.Dir, "asynq")}
	build := exec.CommandContext(ctx, "go", "build", "-C", filepath.Join(l.root, "bench", "asynq"), "-o", program.Path)
	build.Env = append(os.Environ(), "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		return program, fmt.Errorf("%w: %s", err, output)
	}
	return program, nil
}

// built is a program that `make build` has put in bin/.
func (l *Lab) built(name string, args ...string) Program {
	return Program{Name: name, Path: filepath.Join(l.root, "bin", name), Args: args}
}

// Package db connects to PostgreSQL, migrates it, and keeps API resources in its tables.
package db

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/migrations"
)

// Querier is a pool or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Micros is SQL for the time in microseconds.
const Micros = "(extract(epoch FROM clock_timestamp()) * 1e6)::bigint"

// ParseURL reads a postgres:// URL.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("not a PostgreSQL URL such as postgres://user:password@host/database") // The cause may quote the password.
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 20
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// A plan cached while a table was small would go on scanning it once it is large.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return config, nil
}

// Migrate brings the schema up to date. Replicas may call it at once.
// Migrations of a later release are no obstacle, unless they say so.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations.Files,
		goose.WithSessionLocker(locker), goose.WithTableName("tb_schema_version"))
	if err != nil {
		return err
	}
	if _, err = provider.Up(ctx); err == nil {
		err = CheckRelease(ctx, pool)
	}
	return errors.Join(err, provider.Close())
}

// CheckRelease is daemon.CheckRelease for the schema.
func CheckRelease(ctx context.Context, q Querier) error {
	var oldest string
	if err := q.QueryRow(ctx, "SELECT oldest_release FROM tb_compatibility").Scan(&oldest); err != nil {
		return err
	}
	return daemon.CheckRelease(ctx, "PostgreSQL's schema", oldest)
}

// Begin runs a transaction. One whose process freezes is ended by the server, so that its locks do not outlast it.
func Begin(ctx context.Context, pool *pgxpool.Pool, run func(pgx.Tx) error) error {
	options := pgx.TxOptions{BeginQuery: "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'"}
	return pgx.BeginTxFunc(ctx, pool, options, run)
}

// Read runs queries on one snapshot.
func Read(ctx context.Context, pool *pgxpool.Pool, run func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, run)
}

// Column collects the one column of a query.
func Column[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...) // The rows carry the error.
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Rows collects a query's rows, column by column, into structs.
func Rows[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Where builds a condition. Values travel as parameters, never as SQL.
type Where struct {
	terms []string
	Args  []any
}

// And adds a term, in which each ? stands for the next value.
func (w *Where) And(term string, values ...any) *Where {
	for _, value := range values {
		w.Args = append(w.Args, value)
		term = strings.Replace(term, "?", fmt.Sprintf("$%d", len(w.Args)), 1)
	}
	w.terms = append(w.terms, term)
	return w
}

// If adds a term for a filter that was given.
func (w *Where) If(given bool, term string, values ...any) *Where {
	if given {
		w.And(term, values...)
	}
	return w
}

func (w *Where) String() string {
	return "WHERE " + strings.Join(append([]string{"true"}, w.terms...), " AND ")
}

// Page is the condition with an order and a limit.
func (w *Where) Page(order string, limit int) string {
	return fmt.Sprintf("%s ORDER BY %s LIMIT %d", w, order, limit)
}

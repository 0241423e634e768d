// Package catalog keeps what users configure: accounts, polling configs, scenes,
// system configs and tokens. It is small, so each replica holds all of it in memory.
package catalog

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

var (
	accountTable = db.NewTable[*pb.CarrierAccount]("tb_carrier_account", "id", "credentials")
	paramTable   = db.NewTable[*pb.PollingCarrierParams]("tb_carrier_polling_param", "account")
	configTable  = db.NewTable[*pb.PollingConfig]("tb_polling_config", "id")
	sceneTable   = db.NewTable[*pb.CheckScene]("tb_polling_check_scene", "scene", "counts")
	settingTable = db.NewTable[*pb.SystemConfig]("tb_system_config", "key", "default_value", "range", "description")
)

// Catalog follows the database.
type Catalog struct {
	Sealer *Sealer
	Specs  []carrier.Spec
	// Changed announces each new snapshot.
	Changed daemon.Broadcast

	pool              *pgxpool.Pool
	connectors        map[string]carrier.Connector
	current           atomic.Pointer[Snapshot]
	loading, changing sync.Mutex
	strangers         *semaphore.Weighted
}

// New makes a Catalog that is empty until Fresh is first called.
func New(pool *pgxpool.Pool, sealer *Sealer, connectors []carrier.Connector) *Catalog {
	c := &Catalog{pool: pool, Sealer: sealer, connectors: map[string]carrier.Connector{}, strangers: semaphore.NewWeighted(1)}
	for _, connector := range connectors {
		c.Specs = append(c.Specs, connector.Spec())
		c.connectors[connector.Spec().Name] = connector
	}
	c.current.Store(&Snapshot{})
	return c
}

// Current may lag another replica's change by a moment.
func (c *Catalog) Current() *Snapshot { return c.current.Load() }

// Fresh has every change committed before the call.
func (c *Catalog) Fresh(ctx context.Context) (*Snapshot, error) {
	var version int64
	if err := c.pool.QueryRow(ctx, "SELECT version FROM tb_catalog").Scan(&version); err != nil {
		return nil, err
	}
	return c.At(ctx, version)
}

// At is no older than a version just read from the database.
func (c *Catalog) At(ctx context.Context, version int64) (*Snapshot, error) {
	if snapshot := c.Current(); snapshot.Version == version {
		return snapshot, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if snapshot := c.Current(); snapshot.Version == version {
		return snapshot, nil
	}
	var snapshot *Snapshot
	if err := db.Read(ctx, c.pool, func(tx pgx.Tx) (err error) {
		snapshot, err = c.load(ctx, tx)
		return err
	}); err != nil {
		return nil, err
	}
	if c.current.Swap(snapshot).Version != snapshot.Version {
		c.Changed.Send()
	}
	return snapshot, nil
}

// change edits the catalog, one edit at a time across replicas, and returns the result.
func (c *Catalog) change(ctx context.Context, edit func(pgx.Tx, *Snapshot) error) (*Snapshot, error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	err := db.Begin(ctx, c.pool, func(tx pgx.Tx) (err error) {
		var version int64
		if err := tx.QueryRow(ctx, "SELECT version FROM tb_catalog FOR UPDATE").Scan(&version); err != nil {
			return err
		}
		snapshot := c.Current()
		if snapshot.Version != version {
			if snapshot, err = c.load(ctx, tx); err != nil {
				return err
			}
		}
		if err := edit(tx, snapshot); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE tb_catalog SET version = greatest(version + 1, "+db.Micros+")")
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.Fresh(ctx)
}

// Patched is a copy of base with the fields that patch gives. A list is replaced, not added to.
func Patched[M proto.Message](base, patch M) M {
	result := proto.CloneOf(base)
	patch.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		result.ProtoReflect().Set(field, value)
		return true
	})
	return result
}

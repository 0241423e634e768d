package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

// Every card is matched against every config after each task.
const maxConfigs = 5000

// DraftConfig is the config that a create, or with an id an update, would store.
func (s *Snapshot) DraftConfig(given *pb.PollingConfig) (*pb.PollingConfig, error) {
	base := &pb.PollingConfig{Name: new(""), Priority: new(int32(100)), Disabled: new(false), CreatedAt: timestamppb.Now()}
	if given.GetId() != 0 {
		var err error
		if base, err = s.Config(given.GetId()); err != nil {
			return nil, err
		}
	}
	config := Patched(base, given)
	config.CreatedAt = base.GetCreatedAt()
	return config, s.CheckAccount("account", config.GetAccount())
}

// PutConfig creates a polling config or, given an id, changes the fields that are given.
func (c *Catalog) PutConfig(ctx context.Context, given *pb.PollingConfig) (*pb.PollingConfig, error) {
	id := given.GetId()
	after, err := c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		view := s.Within(access.ScopeOf(ctx))
		config, err := view.DraftConfig(given)
		if err != nil {
			return err
		}
		if !view.scope.Has(config.GetAccount()) {
			return view.scope.Refusal()
		}
		if id != 0 {
			if err := view.checkOwnConfig(id); err != nil {
				return err
			}
		}
		if id == 0 {
			if len(s.Configs) >= maxConfigs {
				return fault.Refused("there are %d polling configs, which is the most", maxConfigs)
			}
			ids, err := configTable.NextIDs(ctx, tx, 1)
			if err != nil {
				return err
			}
			id = int32(ids[0])
			config.Id = id
		}
		return configTable.Put(ctx, tx, config)
	})
	if err != nil {
		return nil, err
	}
	return after.Config(id)
}

// checkOwnConfig refuses a change to a config that is missing, or that other accounts share.
func (s *Snapshot) checkOwnConfig(id int32) error {
	config, err := s.Config(id)
	if err == nil && !s.scope.Has(config.GetAccount()) {
		return s.scope.Refusal()
	}
	return err
}

// DeleteConfig removes a polling config.
func (c *Catalog) DeleteConfig(ctx context.Context, id int32) error {
	_, err := c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if err := s.Within(access.ScopeOf(ctx)).checkOwnConfig(id); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "DELETE FROM tb_polling_config WHERE id = $1", id)
		return err
	})
	return err
}

package catalog

import (
	"context"

	"github.com/jackc/pgx/v5"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

// CreateScene adds a scene of the user's own.
func (c *Catalog) CreateScene(ctx context.Context, given *pb.CheckScene) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if s.Scene(given.GetScene()) != nil {
			return fault.Exists("scene", given.GetScene())
		}
		blank := &pb.CheckScene{ConfirmDelaySeconds: new(int32(0)), CooldownSeconds: new(int32(0)), Disabled: new(false), Description: new("")}
		return putScene(ctx, tx, blank, given)
	})
}

// UpdateScene changes the fields that are given.
func (c *Catalog) UpdateScene(ctx context.Context, given *pb.CheckScene) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		existing := s.Scene(given.GetScene())
		if existing == nil {
			return fault.NotFound("scene", given.GetScene())
		}
		return putScene(ctx, tx, existing, given)
	})
}

func putScene(ctx context.Context, tx pgx.Tx, base, given *pb.CheckScene) error {
	scene := Patched(base, given)
	scene.Preset, scene.Checks = base.GetPreset(), card.ChecksFromProto(scene.GetChecks()).Proto()
	if len(scene.GetChecks()) == 0 {
		return fault.Invalid("checks", "a scene needs at least one")
	}
	return sceneTable.Put(ctx, tx, scene)
}

// DeleteScene removes a scene of the user's own.
func (c *Catalog) DeleteScene(ctx context.Context, name string) error {
	_, err := c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		switch scene := s.Scene(name); {
		case scene == nil:
			return fault.NotFound("scene", name)
		case scene.GetPreset():
			return fault.Refused("scene %s is a preset: disable it instead", name)
		}
		_, err := tx.Exec(ctx, "DELETE FROM tb_polling_check_scene WHERE scene = $1", name)
		return err
	})
	return err
}

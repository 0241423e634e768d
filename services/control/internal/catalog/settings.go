package catalog

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

// Setting describes a system config, and its value in force.
func (s *Snapshot) Setting(key string) (*pb.SystemConfig, error) {
	setting, ok := policy.FindSetting(key)
	if !ok {
		return nil, fault.NotFound("system config", key)
	}
	return s.Describe(setting), nil
}

// Describe is Setting for one that is registered.
func (s *Snapshot) Describe(setting policy.Setting) *pb.SystemConfig {
	config := &pb.SystemConfig{Key: setting.Key, Value: setting.Default, DefaultValue: setting.Default, Range: setting.Range, Description: setting.Description}
	if stored := s.Stored[setting.Key]; stored != nil {
		config.Value, config.UpdatedAt = stored.GetValue(), stored.GetUpdatedAt()
	}
	return config
}

// Set changes a system config, or with nil puts it back to its default.
func (c *Catalog) Set(ctx context.Context, key string, value *string) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if _, ok := policy.FindSetting(key); !ok {
			return fault.Invalid("key", "there is no system config %s", key)
		}
		values := s.values()
		if delete(values, key); value != nil {
			values[key] = strings.TrimSpace(*value)
		}
		settings, err := policy.ParseSettings(values)
		if err != nil {
			return fault.Invalid("value", "%v", err)
		}
		if settings.Legacy != s.Settings.Legacy {
			if _, err := tx.Exec(ctx, "UPDATE tb_catalog SET mode_changed_at = clock_timestamp()"); err != nil {
				return err
			}
		}
		if value == nil {
			_, err := tx.Exec(ctx, "DELETE FROM tb_system_config WHERE key = $1", key)
			return err
		}
		return settingTable.Put(ctx, tx, &pb.SystemConfig{Key: key, Value: values[key], UpdatedAt: timestamppb.Now()})
	})
}

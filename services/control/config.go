package control

import (
	"errors"

	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/builtin"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// Config is control's settings.
type Config struct {
	daemon.Base
	PostgresURL string `koanf:"postgres_url" secret:"true"`
	GRPCListen  string `koanf:"grpc_listen"`
	AdminToken  string `koanf:"admin_token" secret:"true"`
	// SecretKey is 32 bytes in base64. It encrypts the stored secrets.
	SecretKey string `koanf:"secret_key" secret:"true"`
	// OldSecretKeys only decrypt.
	OldSecretKeys []string `koanf:"old_secret_keys" secret:"true"`
	// Connectors must be those that the executors have.
	Connectors []carrier.Connector `koanf:"-"`
}

// DefaultConfig is the Config before any file or variable.
func DefaultConfig() Config {
	return Config{
		Base:       daemon.Base{HTTPListen: "127.0.0.1:7701", LogLevel: "info"},
		GRPCListen: "127.0.0.1:7700",
		Connectors: builtin.Connectors(),
	}
}

// Validate checks the settings, and names each bad one.
func (c *Config) Validate() error {
	postgresErr := daemon.Required(c.PostgresURL)
	if postgresErr == nil {
		_, postgresErr = db.ParseURL(c.PostgresURL)
	}
	adminErr := daemon.Required(c.AdminToken)
	if adminErr == nil && c.AdminToken == c.ServiceToken {
		adminErr = errors.New("must differ from SIMPOLL_SERVICE_TOKEN")
	}
	_, keysErr := c.sealer()
	return errors.Join(
		c.Base.Validate(),
		daemon.Invalid("postgres_url", postgresErr),
		daemon.Invalid("grpc_listen", c.CheckListen(c.GRPCListen)),
		daemon.Invalid("admin_token", adminErr),
		keysErr,
	)
}

func (c *Config) sealer() (*catalog.Sealer, error) {
	sealer, err := catalog.NewSealer(c.SecretKey)
	return sealer, errors.Join(daemon.Invalid("secret_key", err), daemon.Invalid("old_secret_keys", sealer.AlsoOpen(c.OldSecretKeys)))
}

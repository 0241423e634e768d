package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/parsers/yaml"
	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/providers/file"
	"github.com/knadh/koanf/v2"
	"github.com/rs/zerolog"

	"github.com/simpoll/simpoll/libs/certs"
	"github.com/simpoll/simpoll/libs/keyspace"
)

const envPrefix = "SIMPOLL_"

// Base holds the settings of every service. A setting's YAML key is its
// variable's name in lower case, without SIMPOLL_. One tagged secret can come from a file.
type Base struct {
	RedisURL     string `koanf:"redis_url" secret:"true"`
	HTTPListen   string `koanf:"http_listen"`
	ServiceToken string `koanf:"service_token" secret:"true"`
	LogLevel     string `koanf:"log_level"`

	TLSCertFile    string `koanf:"tls_cert_file"`
	TLSKeyFile     string `koanf:"tls_key_file"`
	TLSCAFile      string `koanf:"tls_ca_file"`
	AllowPlaintext bool   `koanf:"allow_plaintext"`

	// Log is where the service logs. The zero value discards.
	Log zerolog.Logger `koanf:"-"`
}

func (b *Base) base() *Base { return b }

// Validate checks the settings, and names each bad one.
func (b *Base) Validate() error {
	_, levelErr := zerolog.ParseLevel(b.LogLevel)
	_, authoritiesErr := certs.Client(b.TLSCAFile)
	rdb, redisErr := keyspace.Open(b.RedisURL)
	if redisErr == nil {
		redisErr = rdb.Close()
	}
	if b.RedisURL == "" {
		redisErr = Required("")
	}
	return errors.Join(
		Invalid("redis_url", redisErr),
		Invalid("http_listen", b.CheckListen(b.HTTPListen)),
		Invalid("tls_cert_file", b.checkCertificate()),
		Invalid("tls_ca_file", authoritiesErr),
		Invalid("service_token", Required(b.ServiceToken)),
		Invalid("log_level", levelErr),
	)
}

// Invalid names the setting that an error, if there is one, is about.
func Invalid(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%s: %w", envPrefix, strings.ToUpper(key), err)
}

// Required fails for an empty setting.
func Required(value string) error {
	if value == "" {
		return errors.New("must be set")
	}
	return nil
}

// Address fails unless a setting is host:port.
func Address(value string) error {
	_, port, err := net.SplitHostPort(value)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil || port == "" {
		return fmt.Errorf("%q is not host:port", value)
	}
	return nil
}

// Load lays a YAML file, if one is named, and then the environment over the
// defaults in target. The file may hold no unknown key. The environment may,
// because the services share one.
func Load(path string, target any) error {
	if path != "" {
		if err := decode(file.Provider(path), yaml.Parser(), target, true); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	fromFiles, err := secrets(target)
	if err != nil {
		return err
	}
	environ := func() []string { return append(os.Environ(), fromFiles...) }
	variables := env.Provider(".", env.Opt{Prefix: envPrefix, EnvironFunc: environ, TransformFunc: func(name, value string) (string, any) {
		if value == "" {
			return "", nil
		}
		return strings.ToLower(strings.TrimPrefix(name, envPrefix)), value
	}})
	err = decode(variables, nil, target, false)
	if field, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return Invalid(field.Name(), field.Unwrap())
	}
	return err
}

func decode(provider koanf.Provider, parser koanf.Parser, target any, strict bool) error {
	k := koanf.New(".")
	if err := k.Load(provider, parser); err != nil {
		return err
	}
	return k.UnmarshalWithConf("", target, koanf.UnmarshalConf{DecoderConfig: &mapstructure.DecoderConfig{
		DecodeHook:       mapstructure.ComposeDecodeHookFunc(mapstructure.StringToTimeDurationHookFunc(), mapstructure.StringToSliceHookFunc(",")),
		WeaklyTypedInput: true,
		Squash:           true,
		ErrorUnused:      strict,
	}})
}

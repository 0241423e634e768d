// Package keyspace is simpoll's use of Redis: the connection, the names of an
// account's keys, and the way that scripts reach them.
package keyspace

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	// OldestRelease is the oldest that can use the layout which this one writes. A change that is more than an addition raises it.
	OldestRelease = "v0.1.0"
	// OldestReleaseKey holds the highest OldestRelease of any program that has used this Redis.
	OldestReleaseKey = "sp:oldest_release"
)

// go-redis would print every failed dial. Callers log their own errors, with context.
func init() { logging.Disable() }

// Open makes a client for redis:// or rediss://, with +sentinel or +cluster
// after the scheme for those topologies. It does not connect.
func Open(address string) (redis.UniversalClient, error) { return OpenTrusting(address, nil) }

// OpenTrusting is Open, with the authorities for rediss:// in place of the system's.
func OpenTrusting(address string, authorities *x509.CertPool) (redis.UniversalClient, error) {
	trust := func(config *tls.Config) {
		if config != nil {
			config.RootCAs = authorities
		}
	}
	u, err := url.Parse(address)
	if err != nil || strings.Contains(u.Path, "@") {
		return nil, errors.New("not a URL") // The cause would quote the password.
	}
	scheme, topology, _ := strings.Cut(u.Scheme, "+")
	u.Scheme = scheme
	// A retry could run a script twice, and a script's caller knows best whether to.
	const noRetries, dials, timeout = -1, 1, 3 * time.Second
	switch topology {
	case "":
		o, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = noRetries, dials, timeout, true
		return redis.NewClient(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("a Sentinel URL needs ?master_name=")
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = noRetries, dials, timeout, true
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.DialerRetries, o.DialTimeout, o.ContextTimeoutEnabled = noRetries, dials, timeout, true
		return redis.NewClusterClient(o), nil
	}
	return nil, fmt.Errorf("unknown topology %q: use redis://, redis+sentinel:// or redis+cluster://", topology)
}

// Check fails unless every master answers and is set never to evict keys.
func Check(ctx context.Context, rdb redis.UniversalClient) error {
	return EachMaster(ctx, rdb, func(ctx context.Context, node redis.UniversalClient) error {
		info := redis.NewInfoCmd(ctx, "info", "memory")
		if err := node.Process(ctx, info); err != nil {
			return err
		}
		if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" {
			return fmt.Errorf("maxmemory-policy is %s, which may evict the schedule: set it to noeviction", policy)
		}
		return nil
	})
}

// EachMaster visits every node that takes writes, concurrently.
func EachMaster(ctx context.Context, rdb redis.UniversalClient, visit func(context.Context, redis.UniversalClient) error) error {
	if cluster, ok := rdb.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error { return visit(ctx, node) })
	}
	return visit(ctx, rdb)
}

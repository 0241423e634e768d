// Package apiclient connects to control's gRPC API.
package apiclient

import (
	"cmp"
	"context"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // It lets a service config pass over a replica that is starting or stopping.
	"google.golang.org/grpc/keepalive"

	"github.com/simpoll/simpoll/libs/certs"
)

// MaxMessageBytes bounds a request, and the replies that this client takes.
const MaxMessageBytes = 32 << 20

// Dial makes a connection that shows a bearer token, and spreads calls over
// all the replicas that the address resolves to. It connects on first use.
func Dial(address, token string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 100*time.Millisecond, time.Second
	return grpc.NewClient(address, append([]grpc.DialOption{
		WithTLS(nil),
		grpc.WithPerRPCCredentials(bearer(token)),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 5 * time.Second}),
	}, options...)...)
}

// RetryConfig is the gRPC service config with which a backend's calls outlast a rolling restart.
//
//go:embed retry.json
var RetryConfig string

// WithRetries applies RetryConfig. Give each stop and resume a request id, so that a retry does not make a second.
func WithRetries() grpc.DialOption { return grpc.WithDefaultServiceConfig(RetryConfig) }

// WithTLS connects over TLS, or with nil in plain text.
func WithTLS(config *tls.Config) grpc.DialOption {
	if config == nil {
		return grpc.WithTransportCredentials(insecure.NewCredentials())
	}
	return grpc.WithTransportCredentials(credentials.NewTLS(config))
}

// TLSFromEnv is WithTLS as SIMPOLL_CONTROL_TLS and SIMPOLL_TLS_CA_FILE say.
func TLSFromEnv() (grpc.DialOption, error) {
	secure, err := strconv.ParseBool(cmp.Or(os.Getenv("SIMPOLL_CONTROL_TLS"), "false"))
	if err != nil {
		return nil, errors.New("SIMPOLL_CONTROL_TLS: must be true or false")
	}
	if !secure {
		return WithTLS(nil), nil
	}
	config, err := certs.Client(os.Getenv("SIMPOLL_TLS_CA_FILE"))
	if err != nil {
		return nil, fmt.Errorf("SIMPOLL_TLS_CA_FILE: %w", err)
	}
	return WithTLS(config), nil
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

package api

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

func (a *API) GetSystemConfig(ctx context.Context, ref *pb.SystemConfigRef) (*pb.SystemConfig, error) {
	snapshot, err := a.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Setting(ref.GetKey())
}

func (a *API) ListSystemConfigs(ctx context.Context, request *pb.ListSystemConfigsRequest) (*pb.ListSystemConfigsResponse, error) {
	snapshot, err := a.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	settings, next, err := pageOf(request, policy.Registry, func(s policy.Setting) string { return s.Key })
	return &pb.ListSystemConfigsResponse{SystemConfigs: mapped(settings, snapshot.Describe), NextPageToken: next}, err
}

func (a *API) SetSystemConfig(ctx context.Context, request *pb.SetSystemConfigRequest) (*pb.SystemConfig, error) {
	return a.set(ctx, request.GetKey(), new(request.GetValue()))
}

func (a *API) ResetSystemConfig(ctx context.Context, ref *pb.SystemConfigRef) (*pb.SystemConfig, error) {
	return a.set(ctx, ref.GetKey(), nil)
}

func (a *API) set(ctx context.Context, key string, value *string) (*pb.SystemConfig, error) {
	snapshot, err := a.Catalog.Set(ctx, key, value)
	if err := a.pushAll(ctx, err); err != nil {
		return nil, err
	}
	return snapshot.Setting(key)
}

func (a *API) WatchConfig(request *pb.WatchConfigRequest, stream grpc.ServerStreamingServer[pb.ConfigSnapshot]) error {
	ctx, done := a.whileServing(stream.Context())
	defer done()
	// A worker that comes from another replica must not be taken back in time.
	_, _ = a.Catalog.Fresh(ctx) // While PostgreSQL is away, the last snapshot is the latest.
	var sent *pb.ConfigSnapshot
	for {
		changed := a.Catalog.Changed.Next()
		snapshot := &pb.ConfigSnapshot{Accounts: mapped(a.Catalog.Current().Accounts, func(account *catalog.Account) *pb.AccountAccess {
			if request.GetWithCredentials() {
				return account.Access
			}
			return &pb.AccountAccess{Id: account.ID}
		})}
		if !proto.Equal(snapshot, sent) {
			if err := stream.Send(snapshot); err != nil {
				return err
			}
		}
		sent = snapshot
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

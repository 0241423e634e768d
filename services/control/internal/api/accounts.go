package api

import (
	"context"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

func (a *API) account(ctx context.Context, id string) (*catalog.Account, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return snapshot.Find(id)
}

// applied puts a change to an account in force, and gives the account.
func (a *API) applied(ctx context.Context, id string, snapshot *catalog.Snapshot, err error) (*catalog.Account, error) {
	if err != nil {
		return &catalog.Account{}, err
	}
	account, err := snapshot.Find(id)
	if err != nil {
		return &catalog.Account{}, err
	}
	a.Keeper.PushRules(ctx, account)
	return account, nil
}

func (a *API) CreateCarrierAccount(ctx context.Context, given *pb.CarrierAccount) (*pb.CarrierAccount, error) {
	snapshot, err := a.Catalog.CreateAccount(ctx, given)
	account, err := a.applied(ctx, given.GetId(), snapshot, err)
	return account.Public, err
}

func (a *API) UpdateCarrierAccount(ctx context.Context, given *pb.CarrierAccount) (*pb.CarrierAccount, error) {
	snapshot, err := a.Catalog.UpdateAccount(ctx, given)
	account, err := a.applied(ctx, given.GetId(), snapshot, err)
	return account.Public, err
}

func (a *API) GetCarrierAccount(ctx context.Context, ref *pb.CarrierAccountRef) (*pb.CarrierAccount, error) {
	account, err := a.account(ctx, ref.GetId())
	if err != nil {
		return nil, err
	}
	return account.Public, nil
}

func (a *API) accountPage(ctx context.Context, request pageRequest) ([]*catalog.Account, string, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, "", err
	}
	return pageOf(request, snapshot.Accounts, func(account *catalog.Account) string { return account.ID })
}

func (a *API) ListCarrierAccounts(ctx context.Context, request *pb.ListCarrierAccountsRequest) (*pb.ListCarrierAccountsResponse, error) {
	accounts, next, err := a.accountPage(ctx, request)
	public := mapped(accounts, func(account *catalog.Account) *pb.CarrierAccount { return account.Public })
	return &pb.ListCarrierAccountsResponse{CarrierAccounts: public, NextPageToken: next}, err
}

func (a *API) DeleteCarrierAccount(ctx context.Context, request *pb.DeleteCarrierAccountRequest) (*emptypb.Empty, error) {
	if err := a.Catalog.RetireAccount(ctx, request.GetId(), request.GetForce()); err != nil {
		return nil, err
	}
	// Calls stop now, and an empty account's id is free at once. The keeper does whatever is left.
	if request.GetForce() {
		_, _ = a.Schedule.Queue(request.GetId()).Purge(ctx)
	} else {
		_ = a.Keeper.Purge(ctx, request.GetId())
	}
	return &emptypb.Empty{}, nil
}

func (a *API) ListConnectors(context.Context, *emptypb.Empty) (*pb.ListConnectorsResponse, error) {
	return &pb.ListConnectorsResponse{Connectors: mapped(a.Catalog.Specs, describeConnector)}, nil
}

func describeConnector(spec carrier.Spec) *pb.Connector {
	connector := &pb.Connector{Name: spec.Name, Title: spec.Title, Experimental: spec.Experimental, Commands: spec.Commands, Defaults: catalog.Defaults(spec)}
	for _, field := range spec.Credentials {
		connector.Credentials = append(connector.Credentials, &pb.Connector_CredentialField{Name: field.Name, Description: field.Description, Optional: field.Optional})
	}
	for _, check := range slices.Sorted(maps.Keys(spec.Reads)) {
		read := spec.Reads[check]
		connector.Checks = append(connector.Checks, &pb.Connector_Check{Check: check.Proto(), BatchSize: int32(read.BatchSize), Settles: read.Settles.Proto()})
	}
	return connector
}

func (a *API) GetPollingCarrierParams(ctx context.Context, request *pb.GetPollingCarrierParamsRequest) (*pb.PollingCarrierParams, error) {
	account, err := a.account(ctx, request.GetAccount())
	if err != nil {
		return nil, err
	}
	return account.Params, nil
}

func (a *API) ListPollingCarrierParams(ctx context.Context, request *pb.ListCarrierAccountsRequest) (*pb.ListPollingCarrierParamsResponse, error) {
	accounts, next, err := a.accountPage(ctx, request)
	params := mapped(accounts, func(account *catalog.Account) *pb.PollingCarrierParams { return account.Params })
	return &pb.ListPollingCarrierParamsResponse{PollingCarrierParams: params, NextPageToken: next}, err
}

func (a *API) UpdatePollingCarrierParams(ctx context.Context, given *pb.PollingCarrierParams) (*pb.PollingCarrierParams, error) {
	snapshot, err := a.Catalog.UpdateParams(ctx, given)
	account, err := a.applied(ctx, given.GetAccount(), snapshot, err)
	return account.Params, err
}

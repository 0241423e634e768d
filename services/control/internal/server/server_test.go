package server

import (
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/api"
)

func TestEveryServedRPCHasARule(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s, err := Start(listener, Options{Metrics: prometheus.NewRegistry(), Register: new(api.API).Register})
	require.NoError(t, err)
	defer s.Stop(t.Context())
	var served []string
	for name, service := range s.grpc.GetServiceInfo() {
		for _, method := range service.Methods {
			served = append(served, "/"+name+"/"+method.Name)
		}
	}
	assert.ElementsMatch(t, served, slices.Collect(maps.Keys(access.Rules)))
}

func TestAnRPCWithoutARuleIsRefused(t *testing.T) {
	for _, role := range []pb.Role{pb.Role_ROLE_ADMIN, access.Service} {
		assert.Error(t, access.Caller{Role: role}.May("/simpoll.v1.CardService/Novel"))
	}
}

func TestAReplyThatNamesAnotherAccountIsWithheld(t *testing.T) {
	s, ctx := &Server{}, access.With(t.Context(), access.Caller{Scope: access.Scope{"mine"}})
	require.NoError(t, s.release(ctx, "", &pb.ListCardsResponse{Cards: []*pb.Card{{Account: "mine"}}}))
	assert.Error(t, s.release(ctx, "", &pb.ListCardsResponse{Cards: []*pb.Card{{Account: "mine"}, {Account: "theirs"}}}))
	assert.Error(t, s.release(ctx, "", &pb.ListCarrierAccountsResponse{CarrierAccounts: []*pb.CarrierAccount{{Id: "theirs"}}}))
}

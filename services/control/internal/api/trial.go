package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/trial"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
)

const defaultTrialSeconds = 90

func (a *API) TestCarrierAccount(ctx context.Context, request *pb.TestCarrierAccountRequest) (*pb.TestCarrierAccountResponse, error) {
	iccid, err := parseICCID("iccid", request.GetIccid())
	if err != nil {
		return nil, err
	}
	t, err := a.draftTrial(ctx, request.GetAccount())
	if err != nil {
		return nil, err
	}
	if others, err := a.othersCards(ctx, iccid); err != nil || len(others) > 0 {
		return nil, cmp.Or(err, fault.NotFound("card", iccid))
	}
	stored, err := db.Column[string](ctx, a.Store.Pool, "SELECT msisdn FROM tb_iot_card WHERE iccid = $1", iccid)
	if err != nil {
		return nil, err
	}
	t.Iccid, t.Msisdn = iccid, cmp.Or(request.GetMsisdn(), cmp.Or(stored...))
	t.WaitSeconds = cmp.Or(request.GetWaitSeconds(), defaultTrialSeconds)
	if t.GetSaved() {
		if err := schedule.AwaitLoad(ctx, func() error { return a.Schedule.Queue(t.GetAccess().GetId()).Refresh(ctx) }); err != nil {
			return nil, err
		}
	}
	reply, err := a.Trials.Ask(ctx, t)
	if errors.Is(err, trial.ErrNoExecutor) || errors.Is(err, trial.ErrNotTaken) || errors.Is(err, trial.ErrLost) {
		return nil, fault.Refused("%v", err)
	}
	return reply, err
}

// draftTrial is a test of the account that saving given would make.
func (a *API) draftTrial(ctx context.Context, given *pb.CarrierAccount) (*pb.Trial, error) {
	snapshot, err := a.visibleCatalog(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := snapshot.Find(given.GetId())
	if err != nil && given.Connector == nil {
		return nil, err
	}
	draft, err := a.Catalog.Draft(existing, given)
	if err != nil {
		return nil, err
	}
	account := &catalog.Account{ID: draft.GetId(), Public: proto.CloneOf(draft)}
	account.Public.Credentials = nil
	account.Spec = a.Catalog.Specs[slices.IndexFunc(a.Catalog.Specs, func(spec carrier.Spec) bool { return spec.Name == draft.GetConnector() })]
	t := &pb.Trial{
		Access: &pb.AccountAccess{Id: account.ID, Connector: draft.GetConnector(), BaseUrl: draft.GetBaseUrl(), Credentials: draft.GetCredentials()},
		Rules:  snapshot.RulesWith(account, nil), Saved: existing != nil, TokenOwner: account.ID,
	}
	// Another server's token, or its refusal of a login, must not reach the account's polling.
	if existing == nil || draft.GetBaseUrl() != existing.Public.GetBaseUrl() {
		t.TokenOwner = fmt.Sprintf("%s/%.8x", account.ID, sha256.Sum256([]byte(draft.GetBaseUrl())))
	}
	return t, nil
}

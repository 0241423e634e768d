package api

import (
	"context"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/tracing"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/requests"
)

// scene finds one, with the checks asked for in place of its own.
func (a *API) scene(ctx context.Context, name string, checks []pb.CheckType) (scene policy.Scene, disabled bool, err error) {
	stored := a.Catalog.Current().Scene(name)
	if stored == nil {
		snapshot, err := a.Catalog.Fresh(ctx)
		if err != nil {
			return scene, false, err
		}
		if stored = snapshot.Scene(name); stored == nil {
			return scene, false, fault.Invalid("scene", "there is no scene %q", name)
		}
	}
	if scene = policy.NewScene(stored); len(checks) > 0 {
		scene.Checks = card.ChecksFromProto(checks)
	}
	return scene, stored.GetDisabled(), nil
}

func (a *API) RequestCheck(ctx context.Context, request *pb.RequestCheckRequest) (*pb.RequestCheckResponse, error) {
	scene, disabled, err := a.scene(ctx, request.GetScene(), request.GetChecks())
	if err != nil {
		return nil, err
	}
	iccids, err := parseICCIDs(request.GetIccids())
	if err != nil {
		return nil, err
	}
	var refusal pb.CheckOutcome
	switch {
	case a.Catalog.Current().Settings.Legacy:
		refusal = pb.CheckOutcome_CHECK_OUTCOME_LEGACY_MODE
	case disabled:
		refusal = pb.CheckOutcome_CHECK_OUTCOME_SCENE_DISABLED
	}
	origin := tracing.Origin(ctx)
	batch := mapped(iccids, func(iccid string) *requests.Request {
		return &requests.Request{ICCID: iccid, Scene: scene, Origin: origin, Outcome: refusal}
	})
	if refusal == pb.CheckOutcome_CHECK_OUTCOME_UNSPECIFIED {
		if err := a.recordOwn(ctx, iccids, batch); err != nil {
			return nil, err
		}
		a.Requester.Count(request.GetScene(), batch)
	}
	results, err := a.Requester.Results(ctx, batch, fromSeconds(request.GetWaitSeconds()), a.Serving.Done())
	for i, result := range results {
		result.Iccid = request.GetIccids()[i]
	}
	return &pb.RequestCheckResponse{Results: results}, err
}

// recordOwn answers for another account's cards as for unknown ones.
func (a *API) recordOwn(ctx context.Context, iccids []string, batch []*requests.Request) error {
	unknown, err := a.outOfReach(ctx, iccids)
	if err != nil {
		return err
	}
	own := make([]*requests.Request, 0, len(batch))
	for _, request := range batch {
		if request.Outcome = pb.CheckOutcome_CHECK_OUTCOME_UNKNOWN_CARD; !unknown(request.ICCID) {
			own = append(own, request)
		}
	}
	if len(own) == 0 {
		return nil
	}
	return a.Requester.Record(ctx, own)
}

func (a *API) TriggerChecks(ctx context.Context, request *pb.TriggerChecksRequest) (*pb.Job, error) {
	scene, disabled, err := a.scene(ctx, "manual", request.GetChecks())
	if err != nil {
		return nil, err
	}
	if disabled {
		return nil, fault.Refused("the manual scene is disabled")
	}
	cards, err := a.selection(ctx, request.GetIccids(), request.GetFilter())
	if err != nil {
		return nil, err
	}
	job, err := a.Jobs.StartChecks(ctx, scene.Checks, cards)
	return a.started(ctx, cards, job, err)
}

// withCounts gives a function that copies a scene, and adds its counts.
func (a *API) withCounts(ctx context.Context) func(*pb.CheckScene) *pb.CheckScene {
	counts := a.Requester.SceneCounts(ctx)
	return func(stored *pb.CheckScene) *pb.CheckScene {
		scene := proto.CloneOf(stored)
		if !access.ScopeOf(ctx).Limited() { // They count every account's requests.
			scene.Counts = counts(scene.GetScene())
		}
		return scene
	}
}

func (a *API) sceneIn(ctx context.Context, name string, snapshot *catalog.Snapshot, err error) (*pb.CheckScene, error) {
	if err != nil {
		return nil, err
	}
	if scene := snapshot.Scene(name); scene != nil {
		return a.withCounts(ctx)(scene), nil
	}
	return nil, fault.NotFound("scene", name)
}

func (a *API) CreateCheckScene(ctx context.Context, given *pb.CheckScene) (*pb.CheckScene, error) {
	snapshot, err := a.Catalog.CreateScene(ctx, given)
	return a.sceneIn(ctx, given.GetScene(), snapshot, err)
}

func (a *API) UpdateCheckScene(ctx context.Context, given *pb.CheckScene) (*pb.CheckScene, error) {
	snapshot, err := a.Catalog.UpdateScene(ctx, given)
	return a.sceneIn(ctx, given.GetScene(), snapshot, a.pushAll(ctx, err))
}

func (a *API) GetCheckScene(ctx context.Context, ref *pb.CheckSceneRef) (*pb.CheckScene, error) {
	snapshot, err := a.Catalog.Fresh(ctx)
	return a.sceneIn(ctx, ref.GetScene(), snapshot, err)
}

func (a *API) ListCheckScenes(ctx context.Context, request *pb.ListCheckScenesRequest) (*pb.ListCheckScenesResponse, error) {
	snapshot, err := a.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	scenes, next, err := pageOf(request, snapshot.Scenes, (*pb.CheckScene).GetScene)
	return &pb.ListCheckScenesResponse{PollingCheckScenes: mapped(scenes, a.withCounts(ctx)), NextPageToken: next}, err
}

func (a *API) DeleteCheckScene(ctx context.Context, ref *pb.CheckSceneRef) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, a.Catalog.DeleteScene(ctx, ref.GetScene())
}

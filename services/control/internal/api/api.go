// Package api implements the gRPC services. Requests reach it validated by the rules in the protos.
package api

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/trial"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/imports"
	"github.com/simpoll/simpoll/services/control/internal/jobs"
	"github.com/simpoll/simpoll/services/control/internal/keeper"
	"github.com/simpoll/simpoll/services/control/internal/requests"
	"github.com/simpoll/simpoll/services/control/internal/schedule"
	"github.com/simpoll/simpoll/services/control/internal/staleness"
	"github.com/simpoll/simpoll/services/control/internal/webhooks"
)

// API is every service.
type API struct {
	Catalog   *catalog.Catalog
	Store     *fleet.Store
	Schedule  *schedule.Schedule
	Keeper    *keeper.Keeper
	Requester *requests.Requester
	Jobs      *jobs.Jobs
	Importer  *imports.Importer
	Staleness *staleness.Finder
	Webhooks  *webhooks.Webhooks
	Trials    *trial.Mailbox
	// Serving ends when control starts to shut down, and with it the streams.
	Serving context.Context
}

// Register adds the services to a server.
func (a *API) Register(s grpc.ServiceRegistrar) {
	pb.RegisterAccessServiceServer(s, a)
	pb.RegisterAccountServiceServer(s, a)
	pb.RegisterAlertServiceServer(s, a)
	pb.RegisterCardServiceServer(s, a)
	pb.RegisterCheckServiceServer(s, a)
	pb.RegisterCommandServiceServer(s, a)
	pb.RegisterDoctorServiceServer(s, a)
	pb.RegisterEventServiceServer(s, a)
	pb.RegisterHistoryServiceServer(s, a)
	pb.RegisterInternalServiceServer(s, a)
	pb.RegisterJobServiceServer(s, a)
	pb.RegisterPollingConfigServiceServer(s, a)
	pb.RegisterStatsServiceServer(s, a)
	pb.RegisterSystemServiceServer(s, a)
	pb.RegisterTransferServiceServer(s, a)
	pb.RegisterWebhookServiceServer(s, a)
}

var errShuttingDown = status.Error(codes.Unavailable, "this replica is shutting down: connect again")

// whileServing is a stream's context, which also ends at shutdown.
func (a *API) whileServing(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(a.Serving, func() { cancel(errShuttingDown) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

func parseICCID(field, text string) (string, error) {
	iccid, err := card.ParseICCID(text)
	if err != nil {
		return "", fault.Invalid(field, "%v", err)
	}
	return iccid, nil
}

// optionalICCID parses a filter's.
func optionalICCID(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return parseICCID("iccid", text)
}

func parseICCIDs(texts []string) ([]string, error) {
	iccids := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if iccids[i], err = card.ParseICCID(text); err != nil {
			return nil, fault.Invalid(fmt.Sprintf("iccids[%d]", i), "%v", err)
		}
	}
	return iccids, nil
}

func fromSeconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

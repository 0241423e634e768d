package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
	"github.com/simpoll/simpoll/services/control/internal/jobs"
)

func (a *API) StopCard(ctx context.Context, request *pb.CommandRequest) (*pb.Command, error) {
	return a.command(ctx, card.Stop, request)
}

func (a *API) ResumeCard(ctx context.Context, request *pb.CommandRequest) (*pb.Command, error) {
	return a.command(ctx, card.Resume, request)
}

func (a *API) command(ctx context.Context, action card.Action, request *pb.CommandRequest) (command *pb.Command, err error) {
	err = a.editCard(ctx, request.GetIccid(), func(tx *fleet.Tx, c *fleet.Card) (err error) {
		command, err = issue(ctx, tx, c, fleet.Order{
			Action: action, Reason: request.GetReason(), RequestID: request.GetRequestId(),
			DecidedAt: card.TimeFromProto(request.GetDecidedAt()), Deadline: card.TimeFromProto(request.GetDeadline()),
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	// The command is safe now. Loading it ahead of the feed only makes it sooner.
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, _ = a.Schedule.Edit(ctx, []string{command.GetIccid()}, func(*queue.Draft) {})
	return command, nil
}

func issue(ctx context.Context, tx *fleet.Tx, c *fleet.Card, order fleet.Order) (*pb.Command, error) {
	if order.RequestID != "" {
		where := visible(ctx).And("iccid = ? AND request_id = ?", c.ICCID, order.RequestID)
		switch earlier, err := fleet.Commands.Select(ctx, tx, where.String(), where.Args...); {
		case err != nil:
			return nil, err
		case len(earlier) > 0 && card.Action(earlier[0].GetAction()) != order.Action:
			return nil, fault.Invalid("request_id", "was used for command %s, which is a %s", earlier[0].GetId(), order.Action.Opposite())
		case len(earlier) > 0:
			return earlier[0], nil
		}
	}
	if spec := tx.Catalog.Account(c.Account).Spec; !spec.Commands {
		return nil, fault.Refused("the %s connector cannot stop or resume cards", spec.Name)
	}
	if err := order.Prepare(tx.Catalog, tx.Now); err != nil {
		return nil, err
	}
	commands, err := tx.Issue(ctx, order, c)
	if err != nil {
		return nil, err
	}
	return commands[0], nil
}

func (a *API) BatchStopCards(ctx context.Context, request *pb.BatchCommandRequest) (*pb.Job, error) {
	return a.batchCommand(ctx, card.Stop, request)
}

func (a *API) BatchResumeCards(ctx context.Context, request *pb.BatchCommandRequest) (*pb.Job, error) {
	return a.batchCommand(ctx, card.Resume, request)
}

func (a *API) batchCommand(ctx context.Context, action card.Action, request *pb.BatchCommandRequest) (*pb.Job, error) {
	if request.GetFilter() != nil && proto.Size(request.GetFilter()) == 0 {
		return nil, fault.Invalid("filter", "must name an account, a status or a category: an empty one would %s every card", action)
	}
	cards, err := a.selection(ctx, request.GetIccids(), request.GetFilter())
	if err != nil {
		return nil, err
	}
	job, err := a.Jobs.StartCommands(ctx, fleet.Order{
		Action: action, Reason: request.GetReason(), RequestID: ownRequestID(ctx, request.GetRequestId()),
		DecidedAt: card.TimeFromProto(request.GetDecidedAt()), Deadline: card.TimeFromProto(request.GetDeadline()),
	}, cards)
	return a.started(ctx, cards, job, err)
}

func (a *API) GetCommand(ctx context.Context, ref *pb.CommandRef) (*pb.Command, error) {
	where := visible(ctx).And("id = ?", ref.GetId())
	return fleet.Commands.Get(ctx, a.Store.Pool, fault.NotFound("command", ref.GetId()), where.String(), where.Args...)
}

func (a *API) ListCommands(ctx context.Context, request *pb.ListCommandsRequest) (*pb.ListCommandsResponse, error) {
	p, err := parsePage(request)
	if err != nil {
		return nil, err
	}
	iccid, err := optionalICCID(request.GetIccid())
	if err != nil {
		return nil, err
	}
	where := visible(ctx).If(p.after != "", "id < ?", p.after).If(iccid != "", "iccid = ?", iccid).
		If(request.GetAccount() != "", "account = ?", request.GetAccount()).
		If(request.GetState() != 0, "state = ?", request.GetState().String()).
		If(request.GetJobId() != "", "job_id = ?", request.GetJobId())
	commands, err := fleet.Commands.Select(ctx, a.Store.Pool, where.Page("id DESC", p.limit()), where.Args...)
	commands, next := cut(p, commands, (*pb.Command).GetId)
	return &pb.ListCommandsResponse{Commands: commands, NextPageToken: next}, err
}

func (a *API) CancelCommand(ctx context.Context, ref *pb.CommandRef) (*pb.Command, error) {
	command, err := a.GetCommand(ctx, ref)
	if err == nil && card.CommandState(command.GetState()).Open() {
		if err = a.Jobs.CancelCommands(ctx, command); err == nil {
			command, err = a.GetCommand(ctx, ref)
		}
	}
	switch state := card.CommandState(command.GetState()); {
	case err != nil || state == card.Cancelled:
		return command, err
	case state.Open():
		return nil, fault.Refused("command %s has been sent: to undo it, %s the card", ref.GetId(), card.Action(command.GetAction()).Opposite())
	}
	return nil, fault.Refused("command %s has ended already, as %s", ref.GetId(), command.GetState())
}

func (a *API) GetJob(ctx context.Context, ref *pb.JobRef) (*pb.Job, error) {
	where := visibleJobs(ctx).And("id = ?", ref.GetId())
	return jobs.Table.Get(ctx, a.Store.Pool, fault.NotFound("job", ref.GetId()), where.String(), where.Args...)
}

func (a *API) CancelJob(ctx context.Context, ref *pb.JobRef) (*pb.Job, error) {
	if _, err := a.GetJob(ctx, ref); err != nil {
		return nil, err
	}
	return a.Jobs.Cancel(ctx, ref.GetId())
}

func (a *API) ListJobs(ctx context.Context, request *pb.ListJobsRequest) (*pb.ListJobsResponse, error) {
	p, err := parsePage(request)
	if err != nil {
		return nil, err
	}
	where := visibleJobs(ctx).If(p.after != "", "id < ?", p.after).If(request.GetState() != 0, "state = ?", request.GetState().String())
	list, err := jobs.Table.Select(ctx, a.Store.Pool, where.Page("id DESC", p.limit()), where.Args...)
	list, next := cut(p, list, (*pb.Job).GetId)
	return &pb.ListJobsResponse{Jobs: list, NextPageToken: next}, err
}

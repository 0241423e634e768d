package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) stopCommand() *cobra.Command {
	return a.actionCommand("stop", "Suspend cards at their carrier", a.commands.StopCard, a.commands.BatchStopCards)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.actionCommand("resume", "Make suspended cards active again", a.commands.ResumeCard, a.commands.BatchResumeCards)
}

func (a *app) actionCommand(action, short string, one rpc[*pb.CommandRequest, *pb.Command], many rpc[*pb.BatchCommandRequest, *pb.Job]) *cobra.Command {
	cmd := &cobra.Command{
		Use:     action + " [ICCID...]",
		Short:   short,
		Long:    short + ". One ICCID makes a command; several, a file or a filter make a job.\nBoth are stored before this returns, and a card's latest decision wins.",
		Example: "  simpoll " + action + " 89860400000000000011 --reason 'ticket 4711' --wait\n  simpoll " + action + " --account main --category trial --yes",
	}
	request := &pb.CommandRequest{}
	a.bind(cmd, request, help{
		"reason":     "why, for the card's history",
		"request_id": "repeating an id returns the first command or job, and makes no other",
		"decided_at": "when this was decided; a decision older than the card's latest is superseded",
		"deadline":   "send nothing after this time, or this long from now",
	})
	cards := a.bindSelection(cmd, false)
	patience := bindPatience(cmd, "wait until the carrier's status agrees, or the command has failed")
	yes := cmd.Flags().Bool("yes", false, "confirm that every card which the filter picks is meant")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if len(cards.iccids) == 1 && !cards.fromFile {
			request.Iccid = cards.iccids[0]
			command, err := one(ctx, request)
			if err != nil {
				return err
			}
			return a.followCommand(ctx, command, patience)
		}
		if cards.filter != nil && !*yes {
			return fail(exitUsage, "this would %s every card with %s: see them with 'simpoll cards list', then add --yes", action, summary(cards.filter))
		}
		job, err := many(ctx, &pb.BatchCommandRequest{
			Iccids: cards.iccids, Filter: cards.filter, Reason: request.GetReason(), RequestId: request.GetRequestId(),
			DecidedAt: request.GetDecidedAt(), Deadline: request.GetDeadline(),
		})
		if err != nil {
			return err
		}
		return a.followJob(ctx, job, patience)
	}
	return cmd
}

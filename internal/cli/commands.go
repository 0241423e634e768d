package cli

import (
	"context"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) commandsCommand() *cobra.Command {
	return group("commands", "See and cancel stops and resumes",
		list(a, "List commands, newest first", a.commands.ListCommands, &pb.ListCommandsRequest{},
			help{"iccid": "only this card's", "account": "only this account's", "state": "only those in this state", "job_id": "only this job's"},
			func(r *pb.ListCommandsResponse) [][]string {
				return tabulate(r.GetCommands(), "id", "iccid", "action", "state", "created_at", "reason", "error")
			}),
		call(a, "show ID", "Show a command", a.commands.GetCommand, &pb.CommandRef{}, nil, a.showCommand),
		call(a, "cancel ID", "Cancel a command that has not been sent", a.commands.CancelCommand, &pb.CommandRef{}, nil, a.showCommand),
	)
}

func (a *app) showCommand(command *pb.Command) { a.details(command) }

func commandEnded(command *pb.Command) bool {
	state := command.GetState()
	return state != pb.CommandState_COMMAND_STATE_PENDING && state != pb.CommandState_COMMAND_STATE_SENT
}

// followCommand shows a command, after waiting for its end if asked to.
func (a *app) followCommand(ctx context.Context, command *pb.Command, patience *patience) error {
	ref := &pb.CommandRef{Id: command.GetId()}
	command, err := await(ctx, patience, command, commandEnded, func() (*pb.Command, error) { return a.commands.GetCommand(ctx, ref) })
	if err != nil {
		a.note("Command %s goes on.", ref.GetId())
		return err
	}
	outcome := "the " + word(command.GetAction()) + " of " + command.GetIccid() + " is " + word(command.GetState())
	if err := a.result(command, func() { a.say("Command %s: %s.", command.GetId(), outcome) }); err != nil {
		return err
	}
	switch {
	case command.GetState() == pb.CommandState_COMMAND_STATE_CONFIRMED:
		return nil
	case commandEnded(command):
		return fail(exitFailed, "%s", joinTexts([]string{"the command was not carried out", command.GetError()}, ": "))
	case patience.waits():
		return fail(exitUnfinished, "%s", joinTexts([]string{"the command is not confirmed yet, and goes on", command.GetError()}, ": "))
	default:
		return nil
	}
}

package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) testAccountCommand() *cobra.Command {
	const defaultWaitSeconds = 90
	request := &pb.TestCarrierAccountRequest{Account: &pb.CarrierAccount{}, WaitSeconds: defaultWaitSeconds}
	cmd := a.command("test ID", "Make one read of each kind, with any changes given, and save nothing", request.GetAccount(), accountFlags)
	cmd.Example = "  simpoll accounts test main --iccid 89860400000000000011 --credentials-file new-key.json"
	a.bind(cmd, request.GetAccount(), help{"connector": "needed for an account that does not exist yet"})
	a.bindCredentials(cmd, request.GetAccount())
	a.bind(cmd, request, help{
		"iccid":        "a card of the account; it need not be imported",
		"msisdn":       "its number, for a carrier that asks by number",
		"wait_seconds": "how long the reads may take together, 90s by default",
	})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, err := a.accounts.TestCarrierAccount(cmd.Context(), request)
		if err != nil {
			return err
		}
		if err := a.result(reply, func() { a.showTrial(reply) }); err != nil || reply.GetOk() {
			return err
		}
		return fail(exitFailed, "not every read worked")
	}
	return requiring(cmd, "iccid")
}

func (a *app) showTrial(reply *pb.TestCarrierAccountResponse) {
	rows := [][]string{{"CHECK", "RESULT", "TOOK", "ANSWER"}}
	for _, read := range reply.GetReads() {
		result := "ok"
		if read.GetValues() == nil {
			result = word(read.GetFault())
		}
		took := seconds(read.GetElapsedSeconds()).Round(time.Millisecond)
		rows = append(rows, []string{word(read.GetCheck()), result, took.String(), cmp.Or(read.GetError(), valuesText(read.GetValues()))})
	}
	a.table(rows)
}

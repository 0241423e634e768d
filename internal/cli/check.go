package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// The limits of RequestCheck.
const (
	maxRequestCards = 1000
	maxCheckWait    = 2 * time.Minute
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [ICCID...]",
		Short: "Check cards now, ahead of routine polling",
		Long: `Check cards now, ahead of routine polling and inside their accounts' limits.
A file or a filter starts a job, which runs behind other requests.`,
		Example: "  simpoll check 89860400000000000011 --wait\n  simpoll check --account main --status suspended --checks card_status --wait",
	}
	request := &pb.RequestCheckRequest{}
	a.bind(cmd, request, help{
		"scene":  "the reason, which sets the checks, the cooldown and the confirmation (default manual)",
		"checks": "run these in place of the scene's",
	})
	cards := a.bindSelection(cmd, true)
	patience := bindPatience(cmd, "wait for the fresh values (two minutes at most), or show the job's progress to its end")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cards.filter == nil && !cards.fromFile && len(cards.iccids) <= maxRequestCards {
			request.Scene, request.Iccids = cmp.Or(request.GetScene(), "manual"), cards.iccids
			if patience.waits() {
				request.WaitSeconds = min(cmp.Or(patience.limit, maxCheckWait), maxCheckWait).Seconds()
			}
			return a.requestCheck(cmd.Context(), request)
		}
		if request.GetScene() != "" {
			return fail(exitUsage, "--scene is for up to %d ICCIDs given as arguments: a job has none", maxRequestCards)
		}
		job, err := a.checks.TriggerChecks(cmd.Context(), &pb.TriggerChecksRequest{Iccids: cards.iccids, Filter: cards.filter, Checks: request.GetChecks()})
		if err != nil {
			return err
		}
		return a.followJob(cmd.Context(), job, patience)
	}
	return cmd
}

func (a *app) requestCheck(ctx context.Context, request *pb.RequestCheckRequest) error {
	reply, err := a.checks.RequestCheck(ctx, request)
	if err != nil {
		return err
	}
	rows := [][]string{{"ICCID", "OUTCOME", "RESULT"}}
	var firstFault error
	for _, result := range reply.GetResults() {
		rows = append(rows, []string{result.GetIccid(), word(result.GetOutcome()), cmp.Or(checkText(result), absent)})
		firstFault = cmp.Or(firstFault, checkFault(result, request.GetWaitSeconds() > 0))
	}
	return cmp.Or(a.result(reply, func() { a.table(rows) }), firstFault)
}

func checkText(result *pb.CheckResult) string {
	parts := []string{valuesText(result.GetValues())}
	for _, step := range result.GetSteps() {
		if step.GetError() != "" {
			parts = append(parts, word(step.GetCheck())+" failed: "+step.GetError())
		} else if !step.GetDone() {
			parts = append(parts, word(step.GetCheck())+" has not run")
		}
	}
	if why := result.GetHeldBecause(); why != "" {
		parts = append(parts, "held: "+why)
	}
	return joinTexts(parts, "; ")
}

// checkFault is why a card did not get what was asked for, or nil.
func checkFault(result *pb.CheckResult, waited bool) error {
	iccid := result.GetIccid()
	switch result.GetOutcome() {
	case pb.CheckOutcome_CHECK_OUTCOME_QUEUED, pb.CheckOutcome_CHECK_OUTCOME_MERGED:
	case pb.CheckOutcome_CHECK_OUTCOME_COOLING_DOWN:
		return nil
	case pb.CheckOutcome_CHECK_OUTCOME_UNKNOWN_CARD:
		return fail(exitNotFound, "there is no card %s", iccid)
	default:
		return fail(exitRefused, "%s is not checked: %s", iccid, strings.ReplaceAll(word(result.GetOutcome()), "_", " "))
	}
	unfinished := waited && len(result.GetSteps()) == 0
	for _, step := range result.GetSteps() {
		if step.GetError() != "" {
			return fail(exitFailed, "the %s check of %s failed", word(step.GetCheck()), iccid)
		}
		unfinished = unfinished || !step.GetDone()
	}
	if unfinished {
		return fail(exitUnfinished, "%s has not been checked yet; the request is kept", iccid)
	}
	return nil
}

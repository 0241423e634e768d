package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Find what is wrong, and say what to do", Args: cobra.NoArgs}
	strict := cmd.Flags().Bool("strict", false, "exit with 1 after a warning too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		diagnosis, err := a.doctor.Diagnose(cmd.Context(), &emptypb.Empty{})
		unreachable := outage(err)
		if unreachable {
			diagnosis = a.controlIsAway(err)
		} else if err != nil {
			return err
		}
		if err := a.result(diagnosis, func() { a.showDiagnosis(diagnosis) }); err != nil {
			return err
		}
		switch severity := diagnosis.GetSeverity(); {
		case unreachable:
			return fail(exitUnreachable, "nothing else can be examined without control")
		case severity == pb.Severity_SEVERITY_FAILURE, severity == pb.Severity_SEVERITY_WARNING && *strict:
			return fail(exitFailed, "found a %s", word(severity))
		}
		return nil
	}
	return cmd
}

func (a *app) controlIsAway(err error) *pb.Diagnosis {
	return &pb.Diagnosis{Severity: pb.Severity_SEVERITY_FAILURE, Findings: []*pb.Finding{{
		Severity: pb.Severity_SEVERITY_FAILURE, Subject: "control", Message: "no answer at " + a.address + ": " + status.Convert(err).Message(),
		Advice: "Set SIMPOLL_CONTROL to control's gRPC address, not its HTTP one. If it is right, start simpoll-control: when it exits, " +
			"its log names the bad setting. Dispatchers and executors that are running go on polling meanwhile, and their results wait in Redis.",
	}}}
}

func (a *app) showDiagnosis(diagnosis *pb.Diagnosis) {
	rows := [][]string{{"RESULT", "SUBJECT", "FINDING"}}
	for _, finding := range diagnosis.GetFindings() {
		subject := strings.TrimSpace(finding.GetAccount() + " " + finding.GetSubject())
		rows = append(rows, []string{word(finding.GetSeverity()), subject, finding.GetMessage()})
		if advice := finding.GetAdvice(); advice != "" {
			rows = append(rows, []string{"", "", "-> " + advice})
		}
	}
	a.table(rows)
}

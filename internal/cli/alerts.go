package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var alertFilters = help{
	"account": "only this account's", "iccid": "only this card's", "check": "only this check's",
	"state": "only those in this state", "kind": "only this kind",
}

func (a *app) alertsCommand() *cobra.Command {
	return group("alerts", "See and handle failures that have lasted",
		list(a, "List alerts, newest first", a.alerts.ListAlerts, &pb.ListAlertsRequest{}, alertFilters,
			func(r *pb.ListAlertsResponse) [][]string {
				return tabulate(r.GetAlerts(), "id", "state", "kind", "account", "iccid", "check", "opened_at", "last_error")
			}),
		call(a, "summary", "Count the alerts that have not recovered", a.alerts.SummarizeAlerts, &pb.SummarizeAlertsRequest{},
			help{"account": "only this account's"},
			func(summary *pb.AlertSummary) {
				a.say("%d open, %d handled.", summary.GetOpen(), summary.GetHandled())
				if groups := summary.GetGroups(); len(groups) > 0 {
					a.say("")
					a.table(tabulate(groups, "account", "check", "open", "handled", "error"))
				}
			}),
		call(a, "show ID", "Show an alert", a.alerts.GetAlert, &pb.AlertRef{}, nil, func(alert *pb.Alert) { a.details(alert) }),
		a.handleAlertsCommand(),
		a.exportAlertsCommand(),
	)
}

func (a *app) handleAlertsCommand() *cobra.Command {
	request := &pb.BatchHandleAlertsRequest{}
	cmd := &cobra.Command{
		Use:   "handle [ID...]",
		Short: "Mark open alerts as seen; they still recover by themselves",
		Args: func(_ *cobra.Command, ids []string) error {
			if (len(ids) == 0) == (request.GetAccount() == "") {
				return errors.New("give either alert ids or --account")
			}
			for _, id := range ids {
				if err := (fieldFlag{request.ProtoReflect(), fieldOf(request, "ids")}).Set(id); err != nil {
					return fmt.Errorf("ID %q: %w", id, err)
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := a.alerts.BatchHandleAlerts(cmd.Context(), request)
			if err != nil {
				return err
			}
			if reply.GetHandled() == 0 && len(request.GetIds()) > 0 {
				return fail(exitNotFound, "there is no such open alert")
			}
			return a.result(reply, func() { a.say("Handled %s.", count(reply.GetHandled(), "alert")) })
		},
	}
	a.bind(cmd, request, help{"account": "handle all of this account's", "check": "only this check's", "note": "what was done"})
	return cmd
}

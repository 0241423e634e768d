package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
)

const clearScreen = "\x1b[H\x1b[2J"

func (a *app) statusCommand() *cobra.Command {
	request := &pb.GetPollingStatsRequest{}
	cmd := a.command("status", "Show how polling is going", request, help{"account": "show this account in detail"})
	watch := cmd.Flags().BoolP("watch", "w", false, "refresh every second until interrupted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		for first := true; ; first = false {
			stats, err := a.stats.GetPollingStats(ctx, request)
			if *watch && !a.json && isTerminal(a.stdout) && ctx.Err() == nil {
				a.write(clearScreen)
			}
			if err == nil {
				err = a.result(stats, func() { a.showStatus(stats, request.GetAccount() != "") })
			}
			switch {
			case !*watch:
				return err
			case ctx.Err() != nil:
				return nil
			case outage(err) && !first:
				a.note("Control at %s is not available. Trying again.", a.address)
			case err != nil:
				return err
			}
			if !daemon.Sleep(ctx, time.Second) {
				return nil
			}
		}
	}
	return cmd
}

func (a *app) showStatus(stats *pb.PollingStats, inDetail bool) {
	mode := stats.GetMode()
	if mode == "legacy" && stats.GetDrained() {
		mode += " (the last call has ended)"
	} else if mode == "legacy" {
		mode += " (calls are still under way)"
	}
	a.table([][]string{{"mode", mode}, {"dispatchers", heartbeats(stats.GetDispatchers())}, {"executors", heartbeats(stats.GetExecutors())}})
	a.say("")
	if len(stats.GetAccounts()) == 0 {
		a.say("There is no account yet. Add one with 'simpoll accounts create'.")
		return
	}
	rows := [][]string{{"ACCOUNT", "STATE", "CARDS", "CALLS/S", "RATE", "DUE CMD/PRIO/NORM", "LATE", "LOAD", "ALERTS"}}
	var remarks []string
	for _, account := range stats.GetAccounts() {
		rows = append(rows, []string{
			account.GetAccount(), word(account.GetState()), fieldText(account, "cards"), fieldText(account, "calls_per_second"),
			rateInForce(account), dueByLane(account), lateness(account), load(account.GetCapacity()), fieldText(account, "open_alerts"),
		})
		for _, remark := range remarksOn(account) {
			remarks = append(remarks, account.GetAccount()+": "+remark)
		}
	}
	a.table(rows)
	if len(remarks) > 0 {
		a.say("")
	}
	for _, remark := range remarks {
		a.say("%s", remark)
	}
	if inDetail {
		a.showAccountStatus(stats.GetAccounts()[0])
	}
}

func heartbeats(processes []*pb.Process) string {
	if len(processes) == 0 {
		return "none is alive, so nothing is polled"
	}
	oldest := time.Duration(0)
	for _, process := range processes {
		oldest = max(oldest, time.Since(process.GetHeartbeatAt().AsTime()))
	}
	return fmt.Sprintf("%d alive, oldest heartbeat %.1fs ago", len(processes), oldest.Seconds())
}

func rateInForce(account *pb.AccountStats) string {
	inForce, limit := fieldText(account, "effective_qps"), fieldText(account, "qps")
	if inForce == limit {
		return limit
	}
	return inForce + " of " + limit
}

func dueByLane(account *pb.AccountStats) string {
	due := map[pb.Lane]int64{}
	for _, lane := range account.GetLanes() {
		due[lane.GetLane()] = lane.GetDue()
	}
	return fmt.Sprintf("%d/%d/%d", due[pb.Lane_LANE_COMMAND], due[pb.Lane_LANE_PRIORITY], due[pb.Lane_LANE_NORMAL])
}

func lateness(account *pb.AccountStats) string {
	var worst float64
	for _, lane := range account.GetLanes() {
		worst = max(worst, lane.GetOverdueSeconds())
	}
	return span(seconds(worst))
}

func remarksOn(account *pb.AccountStats) (remarks []string) {
	if cause := account.GetCause(); cause != "" {
		remarks = append(remarks, cause)
	}
	if capacity := account.GetCapacity(); capacity.GetLoad() > 1 {
		remarks = append(remarks, fmt.Sprintf("its configs ask for %s calls a second and its quota gives %s, so intervals stretch %s times",
			decimal(capacity.GetDemandQps()), decimal(capacity.GetAvailableQps()), decimal(capacity.GetLoad())))
	}
	if account.GetReplanning() {
		remarks = append(remarks, "its cards are being re-planned after a change")
	}
	return remarks
}

func (a *app) showAccountStatus(account *pb.AccountStats) {
	statuses := each(account.GetStatuses(), func(s *pb.AccountStats_StatusCount) string {
		return fmt.Sprint(s.GetCards(), " ", cmp.Or(fieldText(s, "status"), "unknown"))
	})
	rows := [][]string{{"statuses", cmp.Or(strings.Join(statuses, ", "), absent)}}
	for _, name := range []string{
		"loaded_cards", "unscheduled_cards", "leased_cards", "calls", "daily_quota_used", "monthly_quota_used",
		"stretch", "journal_bytes", "journal_lag_seconds", "expired_leases", "dispatcher",
	} {
		rows = append(rows, []string{label(fieldOf(account, name)), cmp.Or(fieldText(account, name), absent)})
	}
	capacity := account.GetCapacity()
	rows = append(rows, []string{"demand", decimal(capacity.GetDemandQps()) + " of " + decimal(capacity.GetAvailableQps()) + " calls a second"})
	for _, table := range [][][]string{
		rows,
		tabulate(account.GetLanes(), "lane", "cards", "due", "overdue_seconds", "calls"),
		tabulate(capacity.GetIntervals(), "check", "cards", "configured_seconds", "expected_seconds"),
	} {
		a.say("")
		a.table(table)
	}
}

package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) showCardCommand() *cobra.Command {
	ref := &pb.CardRef{}
	cmd := a.command("show ICCID", "Show a card's values, their age and its polling state", ref, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		card, err := a.cards.GetCard(cmd.Context(), ref)
		if err != nil {
			return err
		}
		both := map[string]any{"card": apiJSON{card}}
		// The stored values are worth seeing while Redis is away.
		state, err := a.cards.GetPollingState(cmd.Context(), ref)
		if err == nil {
			both["polling_state"] = apiJSON{state}
		}
		return cmp.Or(a.result(both, func() { a.showCard(card, state) }), err)
	}
	return cmd
}

func (a *app) showCard(card *pb.Card, state *pb.PollingState) {
	values := [][]string{{"", "READ", "VALUE"}}
	var shown []string
	for _, names := range [][2]string{
		{"status", "status_read_at"}, {"used_bytes", "usage_read_at"}, {"realname", "realname_read_at"}, {"package", "package_read_at"},
	} {
		value, readAt := names[0], names[1]
		values = append(values, []string{label(fieldOf(card, value)), cmp.Or(fieldText(card, readAt), "never"), cmp.Or(fieldText(card, value), absent)})
		shown = append(shown, value, readAt)
	}
	a.details(card, shown...)
	a.say("")
	a.table(values)
	if state == nil {
		return
	}
	a.say("")
	checks := tabulate(state.GetChecks(), "check", "interval_seconds", "last_checked_at", "next_due_at", "consecutive_failures", "last_error")
	checks[0] = []string{"CHECK", "EVERY", "LAST RUN", "NEXT DUE", "FAILURES", "LAST ERROR"}
	a.table(checks)
	a.say("")
	a.showPlace(state)
}

func (a *app) showPlace(state *pb.PollingState) {
	lanes := each(state.GetLanes(), func(entry *pb.PollingState_LaneEntry) string {
		return word(entry.GetLane()) + " (due " + fieldText(entry, "due_at") + ")"
	})
	a.table([][]string{
		{"lanes", cmp.Or(strings.Join(lanes, ", "), absent)},
		{"lease", cmp.Or(fieldText(state, "lease"), absent)},
		{"waiting for", cmp.Or(state.GetWaitingFor(), absent)},
	})
}

func (a *app) explainCommand() *cobra.Command {
	ref := &pb.CardRef{}
	cmd := a.command("explain ICCID", "Say why a card is polled when it is", ref, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		state, err := a.cards.GetPollingState(cmd.Context(), ref)
		if err != nil {
			return err
		}
		configs, err := gather(cmd.Context(), a.configs.ListPollingConfigs, &pb.ListPollingConfigsRequest{}, 0)
		if err != nil {
			return err
		}
		matching := slices.DeleteFunc(configs.GetPollingConfigs(), func(config *pb.PollingConfig) bool {
			return !slices.Contains(state.GetMatchingConfigIds(), config.GetId())
		})
		return a.result(state, func() { a.showExplanation(state, matching) })
	}
	return cmd
}

func (a *app) showExplanation(state *pb.PollingState, matching []*pb.PollingConfig) {
	a.say("%s of %s matches %s.", state.GetIccid(), state.GetAccount(), count(len(matching), "config"))
	if len(matching) > 0 {
		a.say("")
		a.table(configRows(matching))
	}
	rows := [][]string{{"CHECK", "EVERY", "BY CONFIG", "NEXT DUE", "WHY"}}
	for _, check := range state.GetChecks() {
		config := absent
		if check.GetConfigId() != 0 {
			config = fieldText(check, "config_id")
		}
		rows = append(rows, []string{
			word(check.GetCheck()), cmp.Or(fieldText(check, "interval_seconds"), absent), config,
			cmp.Or(fieldText(check, "next_due_at"), absent), check.GetReason(),
		})
	}
	a.say("")
	a.table(rows)
	a.say("")
	a.showPlace(state)
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var configFlags = help{
	"name":                       "what the config is for",
	"priority":                   "for each check, the matching config with the lowest number wins",
	"card_condition":             "match only such cards (any matches all)",
	"account":                    "match only this account's cards",
	"category":                   "match only this category's cards",
	"card_status_check_interval": "how often to read the status, as 10m or seconds; 0 unsets it",
	"carddata_check_interval":    "how often to read the usage",
	"realname_check_interval":    "how often to read the real-name verification",
	"package_check_interval":     "how often to read the package",
	"protect_check_interval":     "how often to compare the status with the last stop or resume",
	"disabled":                   "keep the config, but do not apply it",
}

func (a *app) configsCommand() *cobra.Command {
	show := func(config *pb.PollingConfig) { a.details(config) }
	create := call(a, "create", "Add a config", a.configs.CreatePollingConfig, &pb.PollingConfig{}, configFlags, show)
	create.Example = "  simpoll configs create --name suspended --priority 25 --card-condition suspended --card-status-interval 10m"
	draft := &pb.PollingConfig{}
	preview := call(a, "preview", "Say what a new or changed config would do, and save nothing", a.configs.PreviewPollingConfig, draft, configFlags, a.showPreview)
	a.bind(preview, draft, help{"id": "preview a change to this config"})

	return group("configs", "Set how often cards are checked",
		list(a, "List configs, strongest first", a.configs.ListPollingConfigs, &pb.ListPollingConfigsRequest{}, nil,
			func(r *pb.ListPollingConfigsResponse) [][]string { return configRows(r.GetPollingConfigs()) }),
		call(a, "show ID", "Show a config", a.configs.GetPollingConfig, &pb.PollingConfigRef{}, nil, show),
		create,
		updating(call(a, "update ID", "Change a config", a.configs.UpdatePollingConfig, &pb.PollingConfig{}, configFlags, show)),
		call(a, "delete ID", "Delete a config", a.configs.DeletePollingConfig, &pb.PollingConfigRef{}, nil, a.deleted),
		preview,
	)
}

func configRows(configs []*pb.PollingConfig) [][]string {
	rows := tabulate(configs, "id", "priority", "card_condition", "account", "category", "card_status_check_interval",
		"carddata_check_interval", "realname_check_interval", "package_check_interval", "protect_check_interval", "disabled", "name")
	rows[0] = []string{"ID", "PRIORITY", "CONDITION", "ACCOUNT", "CATEGORY", "STATUS", "CARDDATA", "REALNAME", "PACKAGE", "PROTECT", "DISABLED", "NAME"}
	return rows
}

func (a *app) showPreview(preview *pb.PollingConfigPreview) {
	a.say("It matches %s.", count(preview.GetMatchedCards(), "card"))
	if why := preview.GetNeverApplies(); why != "" {
		a.say("It can never apply: %s", why)
	}
	if checks := preview.GetChecks(); len(checks) > 0 {
		a.say("")
		a.table(tabulate(checks, "check", "wins", "overridden", "overridden_by"))
	}
	rows := [][]string{{"ACCOUNT", "DEMAND (CALLS/S)", "AVAILABLE", "LOAD"}}
	for _, account := range preview.GetAccounts() {
		before, after := account.GetBefore(), account.GetAfter()
		rows = append(rows, []string{
			account.GetAccount(), change(decimal(before.GetDemandQps()), decimal(after.GetDemandQps())),
			decimal(after.GetAvailableQps()), change(load(before), load(after)),
		})
	}
	if len(rows) > 1 {
		a.say("")
		a.table(rows)
	}
}

func load(capacity *pb.Capacity) string { return fmt.Sprintf("%.0f%%", 100*capacity.GetLoad()) }

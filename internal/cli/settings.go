package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

func (a *app) settingsCommand() *cobra.Command {
	showValue := func(setting *pb.SystemConfig) { a.say("%s is %s", setting.GetKey(), setting.GetValue()) }
	return group("settings", "Change the whole installation's settings, with no restart",
		list(a, "List settings", a.system.ListSystemConfigs, &pb.ListSystemConfigsRequest{}, nil,
			func(r *pb.ListSystemConfigsResponse) [][]string {
				return tabulate(r.GetSystemConfigs(), "key", "value", "updated_at")
			}),
		call(a, "show KEY", "Show a setting, its default and its range", a.system.GetSystemConfig, &pb.SystemConfigRef{}, nil,
			func(setting *pb.SystemConfig) { a.details(setting) }),
		call(a, "set KEY VALUE", "Change a setting", a.system.SetSystemConfig, &pb.SetSystemConfigRequest{}, nil, showValue),
		call(a, "reset KEY", "Go back to a setting's default", a.system.ResetSystemConfig, &pb.SystemConfigRef{}, nil, showValue),
	)
}

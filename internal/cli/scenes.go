package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var sceneFlags = help{
	"checks":                "what a request runs",
	"confirm_delay_seconds": "run them once more this long after a card's last request; 0 is never",
	"cooldown_seconds":      "do not repeat a check this soon; 0 is no cooldown",
	"disabled":              "refuse the scene's requests",
	"description":           "what the scene is for",
}

func (a *app) scenesCommand() *cobra.Command {
	show := func(scene *pb.CheckScene) { a.details(scene) }
	return group("scenes", "Manage the reasons for which cards are checked on request",
		list(a, "List scenes", a.checks.ListCheckScenes, &pb.ListCheckScenesRequest{}, nil,
			func(r *pb.ListCheckScenesResponse) [][]string {
				return tabulate(r.GetPollingCheckScenes(), "scene", "checks", "confirm_delay_seconds", "cooldown_seconds", "disabled", "preset", "counts")
			}),
		call(a, "show SCENE", "Show a scene", a.checks.GetCheckScene, &pb.CheckSceneRef{}, nil, show),
		requiring(call(a, "create SCENE", "Add a scene", a.checks.CreateCheckScene, &pb.CheckScene{}, sceneFlags, show), "checks"),
		updating(call(a, "update SCENE", "Change a scene", a.checks.UpdateCheckScene, &pb.CheckScene{}, sceneFlags, show)),
		call(a, "delete SCENE", "Delete a scene of your own", a.checks.DeleteCheckScene, &pb.CheckSceneRef{}, nil, a.deleted),
	)
}

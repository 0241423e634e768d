package cli

import (
	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var webhookFlags = help{
	"secret":   "whsec_ and 24 to 64 bytes in base64; a new webhook's is made up if omitted",
	"types":    "send only these",
	"account":  "send only this account's events",
	"disabled": "send nothing, but keep the place",
}

func (a *app) webhooksCommand() *cobra.Command {
	show := func(webhook *pb.Webhook) { a.details(webhook) }
	changes := &pb.Webhook{}
	update := call(a, "update ID", "Change a webhook", a.webhooks.UpdateWebhook, changes, webhookFlags, show)
	a.bind(update, changes, help{"url": "where to send events", "all_types": "go back to every type"})

	return group("webhooks", "Push events to URLs",
		list(a, "List webhooks", a.webhooks.ListWebhooks, &pb.ListWebhooksRequest{}, nil,
			func(r *pb.ListWebhooksResponse) [][]string {
				return tabulate(r.GetWebhooks(), "id", "url", "types", "account", "disabled", "delivered_through", "last_error")
			}),
		call(a, "show ID", "Show a webhook", a.webhooks.GetWebhook, &pb.WebhookRef{}, nil, show),
		call(a, "create URL", "Send events from now on to a URL", a.webhooks.CreateWebhook, &pb.Webhook{}, webhookFlags,
			func(webhook *pb.Webhook) {
				show(webhook)
				a.note("Keep the secret now: it is not shown again.")
			}),
		updating(update),
		call(a, "delete ID", "Delete a webhook", a.webhooks.DeleteWebhook, &pb.WebhookRef{}, nil, a.deleted),
	)
}

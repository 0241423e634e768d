package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// completer offers a field's values to the shell.
func (a *app) completer(field protoreflect.FieldDescriptor) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		var earlierItems string
		if field.IsList() {
			earlierItems = typed[:strings.LastIndex(typed, ",")+1]
		}
		var offers []string
		for _, choice := range a.choices(ctx, field) {
			if offer := earlierItems + choice; strings.HasPrefix(offer, typed) {
				offers = append(offers, offer)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// choices ignores errors: a shell has no place to show them.
func (a *app) choices(ctx context.Context, field protoreflect.FieldDescriptor) []string {
	switch name := field.Name(); {
	case field.Enum() != nil:
		return enumWords(field.Enum())
	case name == "account", name == "id" && strings.Contains(string(field.Parent().Name()), "CarrierAccount"):
		reply, _ := gather(ctx, a.accounts.ListCarrierAccounts, &pb.ListCarrierAccountsRequest{}, 0)
		return each(reply.GetCarrierAccounts(), (*pb.CarrierAccount).GetId)
	case name == "connector":
		reply, _ := a.accounts.ListConnectors(ctx, &emptypb.Empty{})
		return each(reply.GetConnectors(), (*pb.Connector).GetName)
	case name == "scene":
		reply, _ := gather(ctx, a.checks.ListCheckScenes, &pb.ListCheckScenesRequest{}, 0)
		return each(reply.GetPollingCheckScenes(), (*pb.CheckScene).GetScene)
	case name == "key":
		reply, _ := gather(ctx, a.system.ListSystemConfigs, &pb.ListSystemConfigsRequest{}, 0)
		return each(reply.GetSystemConfigs(), (*pb.SystemConfig).GetKey)
	default:
		return nil
	}
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"
)

// rpc is a unary call of the API.
type rpc[Request, Reply any] = func(context.Context, Request, ...grpc.CallOption) (Reply, error)

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}

// command fills a request from the command line. Each word after the first in
// use is an argument, and names its field: "move ICCID ACCOUNT".
func (a *app) command(use, short string, request proto.Message, flags help) *cobra.Command {
	names := strings.Fields(use)[1:]
	var fields []protoreflect.FieldDescriptor
	for _, name := range names {
		fields = append(fields, fieldOf(request, strings.ToLower(name)))
	}
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < len(names) {
				return fmt.Errorf("%s is missing", names[len(args)])
			}
			if len(args) > len(names) {
				return fmt.Errorf("unexpected argument %q", args[len(names)])
			}
			for i, text := range args {
				if err := (fieldFlag{request.ProtoReflect(), fields[i]}).Set(text); err != nil {
					return fmt.Errorf("%s %q: %w", names[i], text, err)
				}
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) >= len(fields) {
				return cobra.NoFileCompletions(cmd, args, typed)
			}
			return a.completer(fields[len(args)])(cmd, args, typed)
		},
	}
	a.bind(cmd, request, flags)
	return cmd
}

// call is a command that makes one call, and shows the reply.
func call[Request, Reply proto.Message](a *app, use, short string, send rpc[Request, Reply], request Request, flags help, show func(Reply)) *cobra.Command {
	cmd := a.command(use, short, request, flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, err := send(cmd.Context(), request)
		if err != nil {
			return err
		}
		return a.result(reply, func() { show(reply) })
	}
	return cmd
}

// updating makes a command refuse to run without a flag of its own.
func updating(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, _ []string) error {
		err := fail(exitUsage, "nothing to change: give a flag")
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = nil
			}
		})
		return err
	})
	return cmd
}

func requiring(cmd *cobra.Command, flags ...string) *cobra.Command {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
	return cmd
}

func (a *app) deleted(*emptypb.Empty) { a.say("Deleted.") }

// page is a reply that may go on.
type page interface {
	proto.Message
	GetNextPageToken() string
}

const maxPageSize = 1000

// list is a command that gathers pages, and shows them as one table.
func list[Request proto.Message, Reply page](a *app, short string, send rpc[Request, Reply], request Request, flags help, rows func(Reply) [][]string) *cobra.Command {
	var limit uint
	gatherPages := func(ctx context.Context, request Request, _ ...grpc.CallOption) (Reply, error) {
		return gather(ctx, send, request, int(limit))
	}
	cmd := call(a, "list", short, gatherPages, request, flags, func(all Reply) {
		a.table(rows(all))
		if token := all.GetNextPageToken(); token != "" {
			a.note("There are more: raise --limit, or go on with --page-token %s", token)
		}
	})
	cmd.Flags().UintVar(&limit, "limit", 100, "the most rows; 0 is all")
	a.bind(cmd, request, help{"page_token": "go on where an earlier list ended"})
	return cmd
}

// gather merges pages until it has limit items, or all of them if limit is 0.
func gather[Request proto.Message, Reply page](ctx context.Context, send rpc[Request, Reply], request Request, limit int) (Reply, error) {
	var all Reply
	all = all.ProtoReflect().New().Interface().(Reply)
	items := all.ProtoReflect().Mutable(all.ProtoReflect().Descriptor().Fields().ByNumber(1)).List()
	for {
		request.ProtoReflect().Set(fieldOf(request, "page_size"), protoreflect.ValueOfInt32(pageSize(limit, items.Len())))
		next, err := send(ctx, request)
		if err != nil {
			return all, err
		}
		all.ProtoReflect().Clear(fieldOf(all, "next_page_token"))
		proto.Merge(all, next)
		if next.GetNextPageToken() == "" || (limit > 0 && items.Len() >= limit) {
			return all, nil
		}
		request.ProtoReflect().Set(fieldOf(request, "page_token"), protoreflect.ValueOfString(next.GetNextPageToken()))
	}
}

func pageSize(limit, have int) int32 {
	if limit <= 0 {
		return maxPageSize
	}
	return int32(min(maxPageSize, limit-have))
}

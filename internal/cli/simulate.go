package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simpoll/simpoll/internal/dev"
	"github.com/simpoll/simpoll/libs/simulator"
)

func (a *app) simulateCommand() *cobra.Command {
	var options simulator.Options
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Run a simulated carrier",
		Long: `Run a simulated carrier that knows every ICCID, until interrupted. Its cards, faults and
record of calls are under /admin/, which asks for no credentials, so it listens on loopback only.`,
		Args: cobra.NoArgs,
	}
	flags, behaviour := cmd.Flags(), &options.Behaviour
	listen := flags.String("listen", "127.0.0.1:0", "a loopback `address`; port 0 is any free one")
	flags.StringVar(&options.Format, "format", "http", "the connector whose API it speaks: "+strings.Join(simulator.Formats(), ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(simulator.Formats(), cobra.ShellCompDirectiveNoFileComp)))
	flags.StringToStringVar(&options.Credentials, "credential", nil, "replace a made-up credential, as `key=value`")
	flags.Int64Var(&options.UsageRate, "usage-rate", 1024, "the bytes that an active card uses each second")
	flags.IntVar(&options.Record, "record", 10_000, "how many of the latest calls to keep for /admin/record")
	flags.DurationVar(&behaviour.Latency, "latency", 0, "how long each call takes")
	flags.IntVar(&behaviour.Limit, "limit", 0, "throttle calls beyond this many in a sliding second")
	flags.IntVar(&behaviour.MaxConcurrent, "max-concurrent", 0, "throttle calls beyond this many at once")
	flags.DurationVar(&behaviour.RetryAfter, "retry-after", 0, "tell throttled callers to wait this long")
	flags.IntVar(&behaviour.BatchLimit, "batch-limit", 0, "refuse calls with more cards than this")
	flags.DurationVar(&behaviour.CommandGap, "command-gap", 0, "refuse a command this soon after a card's last change")
	flags.BoolVar(&behaviour.AllValues, "all-values", false, "answer with every value, not just the one asked for (http format)")
	flags.BoolVar(&behaviour.Hang, "hang", false, "answer no call")
	flags.BoolVar(&behaviour.Down, "down", false, "answer every call with HTTP 503")
	flags.BoolVar(&behaviour.RefuseCredentials, "refuse-credentials", false, "refuse all credentials")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if min(options.UsageRate, int64(options.Record), int64(behaviour.Limit), int64(behaviour.MaxConcurrent), int64(behaviour.BatchLimit)) < 0 {
			return fail(exitUsage, "a rate, a limit or --record cannot be negative")
		}
		carrier, err := dev.StartCarrier(*listen, options)
		if err != nil {
			return fail(exitUsage, "%v", err)
		}
		defer carrier.Close()
		credentials := carrier.Credentials()
		err = a.result(map[string]any{"connector": options.Format, "base_url": carrier.URL, "credentials": credentials}, func() {
			create := []string{"simpoll accounts create simulated --connector", options.Format, "--base-url", shellWord(carrier.URL), "--qps 10"}
			for _, key := range slices.Sorted(maps.Keys(credentials)) {
				create = append(create, "--credential", shellWord(key+"="+credentials[key]))
			}
			a.say("A simulated %s carrier is at %s. Ctrl-C stops it.", options.Format, carrier.URL)
			a.say("")
			a.say("  %s", strings.Join(create, " "))
			a.say("  curl %s/admin/stats", carrier.URL)
		})
		if err == nil {
			<-cmd.Context().Done()
		}
		return err
	}
	return cmd
}

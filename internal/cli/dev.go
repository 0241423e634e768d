package cli

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/simpoll/simpoll/internal/dev"
	"github.com/simpoll/simpoll/libs/daemon"
)

func (a *app) devCommand() *cobra.Command {
	options := dev.Options{
		GRPCListen: os.Getenv("SIMPOLL_GRPC_LISTEN"),
		HTTPListen: os.Getenv("SIMPOLL_HTTP_LISTEN"),
	}
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run all of simpoll on this machine",
		Long: `Run control, a dispatcher, an executor and nsqd in this process, with Redis and PostgreSQL
as its children, until interrupted. The data is kept for the next run.

SIMPOLL_GRPC_LISTEN, SIMPOLL_HTTP_LISTEN and SIMPOLL_ADMIN_TOKEN are honoured, and made up if unset.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&options.Dir, "data-dir", ".simpoll", "the `directory` for the databases, tokens and key")
	cobra.CheckErr(cmd.MarkFlagDirname("data-dir"))
	cmd.Flags().BoolVar(&options.Demo, "demo", false, "add a simulated account of each carrier, and 10,000 cards")
	levelName := cmd.Flags().String("log-level", cmp.Or(os.Getenv("SIMPOLL_LOG_LEVEL"), "warn"), "debug, info, warn or error")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		level, err := zerolog.ParseLevel(*levelName)
		if err != nil {
			return fail(exitUsage, "--log-level: want debug, info, warn or error")
		}
		if options.AdminToken, err = daemon.Secret("SIMPOLL_ADMIN_TOKEN"); err != nil {
			return fail(exitUsage, "%v", err)
		}
		console := zerolog.ConsoleWriter{Out: zerolog.SyncWriter(a.stderr), NoColor: !isTerminal(a.stderr), TimeFormat: time.TimeOnly}
		options.Log = zerolog.New(console).Level(level).With().Timestamp().Logger()
		a.note("Starting in %s ...", options.Dir)
		err = dev.Run(cmd.Context(), options, func(access dev.Access) error {
			return a.result(access, func() { a.showNextSteps(access) })
		})
		if err != nil {
			// Whatever a call inside it answered, it is dev that has failed.
			return fail(exitFailed, "%v", err)
		}
		a.note("Stopped. The data stays in %s.", options.Dir)
		return nil
	}
	return cmd
}

func (a *app) showNextSteps(access dev.Access) {
	program := "simpoll"
	if strings.ContainsRune(os.Args[0], os.PathSeparator) {
		program = shellWord(os.Args[0])
	}
	steps := [][]string{
		{"accounts connectors", "the carriers that simpoll speaks to"},
		{"accounts create --help", "add an account"},
		{"simulate", "or try a simulated carrier first"},
		{"cards import cards.csv", "add cards"},
		{"status --watch", "see them polled"},
	}
	path := "/v1/polling-stats"
	a.say("")
	a.say("simpoll is running: gRPC at %s, REST and the console at %s", access.Control, access.URL)
	if demo := access.Demo; demo != nil {
		a.say("It is polling %s on %s.", count(demo.Cards, "card"), count(len(demo.Accounts), "simulated account"))
		steps = [][]string{
			{"status --watch", "see the sweep"},
			{"cards show " + demo.ICCID, "a card's values and schedule"},
			{"check " + demo.ICCID + " --wait", "ask the carrier now"},
			{"stop " + demo.ICCID + " --wait", "suspend it; resume undoes this"},
			{"events --follow", "hear what changes"},
			{fmt.Sprintf("cards import FILE --account %s", demo.OpenAccount), "this carrier knows any ICCID"},
		}
		path = "/v1/iot-cards/" + demo.ICCID
	}
	a.say("")
	if access.SignIn != "" {
		a.say("Open the console: %s", access.SignIn)
		a.say("")
	}
	a.say("In another terminal:")
	a.say("")
	a.say("  export SIMPOLL_CONTROL=%s", shellWord(access.Control))
	a.say("  export SIMPOLL_TOKEN=$(cat %s)", shellWord(access.TokenFile))
	a.say("")
	for _, step := range steps {
		step[0], step[1] = "  "+program+" "+step[0], "# "+step[1]
	}
	a.table(steps)
	a.say(`  curl -H "Authorization: Bearer $SIMPOLL_TOKEN" %s`, shellWord(access.URL+path))
	a.say("")
	a.say("Ctrl-C stops it.")
}

var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

// shellWord quotes text, if it needs it, for a command line that the user will paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

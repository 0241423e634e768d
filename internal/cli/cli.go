// Package cli is the simpoll command. Each group of commands has a file, and
// all but dev and simulate are clients of control's gRPC API.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/simpoll/simpoll/libs/daemon"
)

// app is one run of the program.
type app struct {
	*api
	*printer
	stdin io.Reader
}

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{api: newAPI(), printer: &printer{stdout: stdout, stderr: stderr}, stdin: stdin}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.InitDefaultCompletionCmd()
	var understood bool
	prepare(root, &understood)

	cmd, err := root.ExecuteContextC(ctx)
	switch err = cmp.Or(err, a.writeErr); {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		return exitInterrupted
	case !understood:
		err = fail(exitUsage, "%v", err)
	}
	failure := a.explain(err)
	for line := range strings.SplitSeq("simpoll: "+failure.message, "\n") {
		a.note("%s", line)
	}
	if failure.code == exitUsage {
		a.note("See '%s --help'.", cmd.CommandPath())
	}
	return failure.code
}

// prepare makes the commands record that cobra has accepted the command line,
// and makes groups refuse an unknown subcommand.
func prepare(cmd *cobra.Command, understood *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*understood = true
			return run(cmd, args)
		}
	} else if cmd.HasParent() {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, understood)
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "simpoll",
		Short: "Keep a fleet of SIM cards fresh, inside each carrier's limit",
		Long: `simpoll keeps a fleet of SIM cards fresh, inside each carrier's limit.

To try it, run: simpoll dev --demo

Exit codes: 0 done, 1 failed, 2 bad command line, 3 not found, 4 refused,
5 not authenticated, 6 control unreachable, 7 not finished in time, 130 interrupted.`,
		Version:       daemon.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	flags := root.PersistentFlags()
	flags.StringVar(&a.address, "control", cmp.Or(os.Getenv("SIMPOLL_CONTROL"), "127.0.0.1:7700"), "control's gRPC `address` ($SIMPOLL_CONTROL)")
	flags.StringVar(&a.token, "token", "", "bearer token; $SIMPOLL_TOKEN keeps it out of the process list")
	flags.DurationVar(&a.timeout, "timeout", 30*time.Second, "how long control may take to answer a call")
	flags.BoolVar(&a.json, "json", false, "print the API's JSON")

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Try it:", a.devCommand(), a.simulateCommand())
	section("Set up:", a.accountsCommand(), a.cardsCommand(), a.configsCommand(), a.scenesCommand(), a.settingsCommand(), a.webhooksCommand())
	section("Act on cards:", a.checkCommand(), a.stopCommand(), a.resumeCommand(), a.commandsCommand(), a.jobsCommand())
	section("Watch:", a.statusCommand(), a.eventsCommand(), a.alertsCommand(), a.doctorCommand())
	section("Access:", a.tokensCommand(), a.auditCommand())
	root.AddCommand(a.versionCommand())
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.result(map[string]string{"version": daemon.Version}, func() { a.say("simpoll %s", daemon.Version) })
		},
	}
}

// open opens a file that the user has named, or standard input for "-".
func (a *app) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fail(exitUsage, "%v", err)
	}
	return file, nil
}

package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

var accountFlags = help{
	"base_url":                "where the carrier's API is; changing it needs the credentials again",
	"qps":                     "the most calls in any second; may be fractional",
	"batch_size":              "the most cards in one call",
	"max_concurrent_calls":    "the most calls under way at once; 0 is no limit",
	"paused":                  "make no calls",
	"time_zone":               "IANA name, for billing cycles, quotas and the maintenance window",
	"cycle_start_day":         "the day of the month on which billing cycles start",
	"daily_quota":             "the most calls in a day; 0 is no limit",
	"monthly_quota":           "the most calls in a month; 0 is no limit",
	"quota_reserve":           "the share of those quotas kept for commands and requests",
	"guard_ms":                "milliseconds added to each second of pacing",
	"min_command_gap_seconds": "the least time between two commands for one card",
	"command_settle_seconds":  "how long a command that got no answer may still take effect",
	"maintenance_window":      "a daily time with no calls, such as 23:50-00:20",
	"auto_stop":               "stop cards at their usage limit",
	"auto_stop_max_share":     "hold automatic stop rather than stop more than this share of the cards in an hour",
}

func (a *app) accountsCommand() *cobra.Command {
	return group("accounts", "Manage carrier accounts",
		list(a, "List accounts", a.accounts.ListCarrierAccounts, &pb.ListCarrierAccountsRequest{}, nil,
			func(r *pb.ListCarrierAccountsResponse) [][]string {
				return tabulate(r.GetCarrierAccounts(), "id", "connector", "qps", "batch_size", "paused", "base_url")
			}),
		call(a, "show ID", "Show an account", a.accounts.GetCarrierAccount, &pb.CarrierAccountRef{}, nil, a.showAccount),
		a.createAccountCommand(),
		a.updateAccountCommand(),
		a.testAccountCommand(),
		call(a, "delete ID", "Delete an account", a.accounts.DeleteCarrierAccount, &pb.DeleteCarrierAccountRequest{},
			help{"force": "delete its cards too"}, a.deleted),
		call(a, "pause ID", "Make no calls on an account", a.accounts.UpdateCarrierAccount, &pb.CarrierAccount{Paused: new(true)}, nil,
			func(account *pb.CarrierAccount) { a.say("Paused %s.", account.GetId()) }),
		call(a, "resume ID", "End an account's pause", a.accounts.UpdateCarrierAccount, &pb.CarrierAccount{Paused: new(false)}, nil,
			func(account *pb.CarrierAccount) { a.say("Resumed %s.", account.GetId()) }),
		call(a, "params ACCOUNT", "Show or change an account's scheduling parameters", a.getOrUpdateParams, &pb.PollingCarrierParams{},
			help{
				"execution_cap":  "the most cards leased at once; 0 is as many as the quota can use",
				"max_in_flight":  "the most cards at once in one executor; 0 is the execution cap",
				"priority_share": "the share of calls guaranteed to commands and requests, from 0 to 1",
			}, func(params *pb.PollingCarrierParams) { a.details(params) }),
		call(a, "connectors", "List the carriers that simpoll speaks to", a.accounts.ListConnectors, &emptypb.Empty{}, nil, a.showConnectors),
	)
}

func (a *app) createAccountCommand() *cobra.Command {
	account := &pb.CarrierAccount{}
	cmd := call(a, "create ID", "Add an account; its connector gives the defaults", a.accounts.CreateCarrierAccount, account, accountFlags, a.showAccount)
	cmd.Example = "  simpoll accounts create main --connector http --base-url https://gateway.example --qps 20 --credentials-file key.json"
	a.bind(cmd, account, help{"connector": "a name from 'simpoll accounts connectors'"})
	a.bindCredentials(cmd, account)
	return requiring(cmd, "connector")
}

func (a *app) updateAccountCommand() *cobra.Command {
	account := &pb.CarrierAccount{}
	cmd := call(a, "update ID", "Change an account", a.accounts.UpdateCarrierAccount, account, accountFlags, a.showAccount)
	a.bindCredentials(cmd, account)
	return updating(cmd)
}

// bindCredentials reads its flags itself, because a parser's error would quote the secret.
func (a *app) bindCredentials(cmd *cobra.Command, account *pb.CarrierAccount) {
	pairs := cmd.Flags().StringArray("credential", nil, "one credential as `key=value`; repeat it for more")
	path := cmd.Flags().String("credentials-file", "", "a `file` with the credentials as a JSON object, or - for standard input")
	cobra.CheckErr(cmd.MarkFlagFilename("credentials-file"))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *path != "" {
			file, err := a.open(*path)
			if err != nil {
				return err
			}
			defer file.Close()
			if json.NewDecoder(file).Decode(&account.Credentials) != nil {
				return errors.New(`--credentials-file: want a JSON object of strings, such as {"api_key": "..."}`)
			}
		}
		for _, pair := range *pairs {
			if err := (fieldFlag{account.ProtoReflect(), fieldOf(account, "credentials")}).Set(pair); err != nil {
				return fmt.Errorf("--credential: %w", err)
			}
		}
		return nil
	}
}

func (a *app) showAccount(account *pb.CarrierAccount) { a.details(account) }

func (a *app) getOrUpdateParams(ctx context.Context, params *pb.PollingCarrierParams, _ ...grpc.CallOption) (*pb.PollingCarrierParams, error) {
	if proto.Equal(params, &pb.PollingCarrierParams{Account: params.GetAccount()}) {
		return a.accounts.GetPollingCarrierParams(ctx, &pb.GetPollingCarrierParamsRequest{Account: params.GetAccount()})
	}
	return a.accounts.UpdatePollingCarrierParams(ctx, params)
}

func (a *app) showConnectors(reply *pb.ListConnectorsResponse) {
	rows := [][]string{{"NAME", "CARRIER", "CREDENTIALS", "CHECKS", "COMMANDS"}}
	for _, connector := range reply.GetConnectors() {
		title := connector.GetTitle()
		if connector.GetExperimental() {
			title += " (experimental)"
		}
		credentials := each(connector.GetCredentials(), (*pb.Connector_CredentialField).GetName)
		checks := each(connector.GetChecks(), func(check *pb.Connector_Check) string { return word(check.GetCheck()) })
		rows = append(rows, []string{connector.GetName(), title, strings.Join(credentials, ","), strings.Join(checks, ","), fieldText(connector, "commands")})
	}
	a.table(rows)
}

// onlyAccount is the id of the one account, or empty if there are none or several.
func (a *app) onlyAccount(ctx context.Context) (string, error) {
	reply, err := a.accounts.ListCarrierAccounts(ctx, &pb.ListCarrierAccountsRequest{PageSize: 2})
	if len(reply.GetCarrierAccounts()) != 1 {
		return "", err
	}
	return reply.GetCarrierAccounts()[0].GetId(), nil
}

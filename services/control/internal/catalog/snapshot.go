package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

// Snapshot is the catalog at one version. Nothing in it may be changed.
type Snapshot struct {
	Version       int64
	ModeChangedAt time.Time
	// Accounts are in order of id. Deleting holds those whose data is being removed.
	Accounts, Deleting []*Account
	// Configs are strongest first, and Scenes in order of name.
	Configs  []*pb.PollingConfig
	Scenes   []*pb.CheckScene
	Settings policy.Settings
	// Stored holds the system configs that have been set.
	Stored map[string]*pb.SystemConfig

	byID   map[string]*Account
	tokens map[Digest]*pb.Token
	scope  access.Scope
}

// Within is the snapshot as a caller sees it: with its own accounts, and the configs that apply to them.
func (s *Snapshot) Within(scope access.Scope) *Snapshot {
	if !scope.Limited() {
		return s
	}
	view := *s
	view.scope, view.Deleting, view.tokens = scope, nil, nil
	view.Accounts = slices.DeleteFunc(slices.Clone(s.Accounts), func(a *Account) bool { return !scope.Has(a.ID) })
	view.Configs = slices.DeleteFunc(slices.Clone(s.Configs), func(c *pb.PollingConfig) bool { return c.GetAccount() != "" && !scope.Has(c.GetAccount()) })
	return &view
}

// Account is a carrier account and all that follows from it.
type Account struct {
	ID string
	// Public has no credentials. Access does.
	Public  *pb.CarrierAccount
	Access  *pb.AccountAccess
	Params  *pb.PollingCarrierParams
	Spec    carrier.Spec
	Rules   *policy.Rules
	Ruleset queue.Ruleset
}

// Account is nil if there is none, or it is being deleted.
func (s *Snapshot) Account(id string) *Account {
	if !s.scope.Has(id) {
		return nil
	}
	return s.byID[id]
}

// Find is Account for an id in a request's path.
func (s *Snapshot) Find(id string) (*Account, error) {
	if account := s.Account(id); account != nil {
		return account, nil
	}
	return nil, fault.NotFound("account", id)
}

// CheckAccount refuses a request's field that names no account. Empty is allowed.
func (s *Snapshot) CheckAccount(field, id string) error {
	if id != "" && s.Account(id) == nil {
		return fault.Invalid(field, "there is no account %s", id)
	}
	return nil
}

// Scene is nil if there is none.
func (s *Snapshot) Scene(name string) *pb.CheckScene {
	if i := slices.IndexFunc(s.Scenes, func(scene *pb.CheckScene) bool { return scene.GetScene() == name }); i >= 0 {
		return s.Scenes[i]
	}
	return nil
}

// Config finds a polling config.
func (s *Snapshot) Config(id int32) (*pb.PollingConfig, error) {
	if i := slices.IndexFunc(s.Configs, func(config *pb.PollingConfig) bool { return config.GetId() == id }); i >= 0 {
		return s.Configs[i], nil
	}
	return nil, fault.NotFound("polling config", id)
}

func (s *Snapshot) values() map[string]string {
	values := make(map[string]string, len(s.Stored))
	for key, setting := range s.Stored {
		values[key] = setting.GetValue()
	}
	return values
}

func (c *Catalog) load(ctx context.Context, tx pgx.Tx) (s *Snapshot, err error) {
	s = &Snapshot{Stored: map[string]*pb.SystemConfig{}, byID: map[string]*Account{}}
	if err := tx.QueryRow(ctx, "SELECT version, mode_changed_at FROM tb_catalog").Scan(&s.Version, &s.ModeChangedAt); err != nil {
		return nil, err
	}
	if s.Configs, err = configTable.Select(ctx, tx, "ORDER BY priority, id"); err != nil {
		return nil, err
	}
	if s.Scenes, err = sceneTable.Select(ctx, tx, "ORDER BY scene"); err != nil {
		return nil, err
	}
	stored, err := settingTable.Select(ctx, tx, "")
	if err != nil {
		return nil, err
	}
	for _, setting := range stored {
		s.Stored[setting.GetKey()] = setting
	}
	if s.Settings, err = policy.ParseSettings(s.values()); err != nil {
		return nil, err
	}
	if err := s.loadTokens(ctx, tx); err != nil {
		return nil, err
	}
	return s, c.loadAccounts(ctx, tx, s)
}

type privateColumns struct {
	Sealed             []byte
	CredentialsVersion int64
	Epoch              string
	Deleting           bool
}

func (c *Catalog) loadAccounts(ctx context.Context, tx pgx.Tx, s *Snapshot) error {
	public, err := accountTable.Select(ctx, tx, "ORDER BY id")
	if err != nil {
		return err
	}
	params, err := paramTable.Select(ctx, tx, "ORDER BY account")
	if err != nil {
		return err
	}
	private, err := db.Rows[privateColumns](ctx, tx, "SELECT sealed_credentials, credentials_version, epoch, deleting FROM tb_carrier_account ORDER BY id")
	if err != nil {
		return err
	}
	for i := range public {
		account := &Account{ID: public[i].GetId(), Public: public[i], Params: params[i]}
		if err := c.complete(s, account, private[i]); err != nil {
			return fmt.Errorf("account %s: %w", account.ID, err)
		}
		if private[i].Deleting {
			s.Deleting = append(s.Deleting, account)
		} else {
			s.Accounts, s.byID[account.ID] = append(s.Accounts, account), account
		}
	}
	return nil
}

func (c *Catalog) complete(s *Snapshot, a *Account, private privateColumns) (err error) {
	if a.Spec, err = c.spec(a.Public.GetConnector()); err != nil {
		return err
	}
	a.Access = &pb.AccountAccess{
		Id: a.ID, Connector: a.Spec.Name, BaseUrl: a.Public.GetBaseUrl(), CredentialsVersion: private.CredentialsVersion,
	}
	credentials, err := c.Sealer.Open(private.Sealed, credentialsOwner(a.ID))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(credentials, &a.Access.Credentials); err != nil {
		return err
	}
	source := s.RulesWith(a, s.Configs)
	if a.Rules, err = policy.NewRules(source); err != nil {
		return err
	}
	// A new epoch loads the account from nothing, as a switch of mode must.
	epoch := private.Epoch + "/" + strconv.FormatInt(s.ModeChangedAt.UnixMicro(), 10)
	a.Ruleset, err = queue.NewRuleset(epoch, s.Version, source)
	return err
}

func credentialsOwner(account string) string { return "account:" + account }

// RulesWith builds the rules that an account would have under some configs.
func (s *Snapshot) RulesWith(a *Account, configs []*pb.PollingConfig) *pb.AccountRules {
	rules := &pb.AccountRules{
		Account: proto.CloneOf(a.Public), Params: a.Params, CredentialsVersion: a.Access.GetCredentialsVersion(),
		Settings: s.values(), ModeChangedAt: card.Timestamp(s.ModeChangedAt),
		FreshnessSeconds:       int32(a.Spec.Freshness.Seconds()),
		QuietBeforeTurnSeconds: int32(a.Spec.QuietBeforeTurn.Seconds()),
		QuietAfterTurnSeconds:  int32(a.Spec.QuietAfterTurn.Seconds()),
	}
	rules.Account.BaseUrl = nil
	for _, config := range configs {
		if !config.GetDisabled() && (config.GetAccount() == "" || config.GetAccount() == a.ID) {
			rules.Configs = append(rules.Configs, config)
		}
	}
	for _, check := range slices.Sorted(maps.Keys(a.Spec.Reads)) {
		read := a.Spec.Reads[check]
		rules.Reads = append(rules.Reads, &pb.AccountRules_Read{Check: check.Proto(), BatchSize: int32(max(read.BatchSize, 1)), Settles: read.Settles.Proto()})
	}
	if scene := s.Scene("stop_resume_succeeded"); !scene.GetDisabled() {
		rules.AfterCommandChecks, rules.AfterCommandDelaySeconds = scene.GetChecks(), scene.GetConfirmDelaySeconds()
	}
	return rules
}

package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/netguard"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

func (c *Catalog) spec(connector string) (carrier.Spec, error) {
	var names []string
	for _, spec := range c.Specs {
		if spec.Name == connector {
			return spec, nil
		}
		names = append(names, spec.Name)
	}
	return carrier.Spec{}, fault.Invalid("connector", "%q is not one of %s", connector, strings.Join(names, ", "))
}

// Defaults are what a new account of a connector gets for the fields that it omits.
func Defaults(spec carrier.Spec) *pb.CarrierAccount {
	d := spec.Defaults
	account := &pb.CarrierAccount{
		Connector: new(spec.Name), BatchSize: new(int32(max(d.BatchSize, 1))), MaxConcurrentCalls: new(int32(d.MaxConcurrentCalls)),
		Paused: new(false), TimeZone: new(cmp.Or(d.TimeZone, "UTC")), CycleStartDay: new(int32(max(d.CycleStartDay, 1))),
		DailyQuota: new(int64(0)), MonthlyQuota: new(int64(0)), QuotaReserve: new(0.1), GuardMs: new(int32(40)),
		MinCommandGapSeconds: new(int32(d.MinCommandGap.Seconds())), CommandSettleSeconds: new(int32(60)),
		MaintenanceWindow: new(""), AutoStop: new(false), AutoStopMaxShare: new(0.05),
	}
	if d.BaseURL != "" {
		account.BaseUrl = new(d.BaseURL)
	}
	if d.QPS > 0 {
		account.Qps = new(d.QPS)
	}
	return account
}

// Draft is the account, credentials included, that a create or update would store.
func (c *Catalog) Draft(existing *Account, given *pb.CarrierAccount) (*pb.CarrierAccount, error) {
	var account *pb.CarrierAccount
	if existing == nil {
		spec, err := c.spec(given.GetConnector())
		if err != nil {
			return nil, err
		}
		account = Patched(Defaults(spec), given)
		account.CreatedAt = timestamppb.Now()
		return account, c.validate(account, spec)
	}
	if given.Connector != nil && given.GetConnector() != existing.Spec.Name {
		return nil, fault.Invalid("connector", "cannot be changed: create another account, and move the cards")
	}
	account = Patched(existing.Public, given)
	account.CreatedAt, account.Credentials = existing.Public.GetCreatedAt(), map[string]string{}
	// Stored credentials go only where they were meant to, or anyone who may edit an account could collect them.
	if account.GetBaseUrl() == existing.Public.GetBaseUrl() {
		maps.Copy(account.Credentials, existing.Access.GetCredentials())
	} else if len(given.GetCredentials()) == 0 && len(existing.Access.GetCredentials()) > 0 {
		return nil, fault.Invalid("credentials", "must be given again with a new base_url")
	}
	maps.Copy(account.Credentials, given.GetCredentials())
	return account, c.validate(account, existing.Spec)
}

func (c *Catalog) validate(account *pb.CarrierAccount, spec carrier.Spec) error {
	if account.Qps == nil {
		return fault.Invalid("qps", "is needed: the %s connector knows no limit of its carrier", spec.Name)
	}
	u, err := url.Parse(account.GetBaseUrl())
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return fault.Invalid("base_url", "must be an http or https URL")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return fault.Invalid("base_url", "must have no user, query or fragment: secrets go in credentials")
	}
	if err := netguard.CheckHost(u.Hostname()); err != nil {
		return fault.Invalid("base_url", "%v", err)
	}
	calendar, err := policy.NewCalendar(account)
	if err != nil {
		field, cause, _ := strings.Cut(err.Error(), ": ")
		return fault.Invalid(field, "%s", cause)
	}
	if account.GetAutoStop() && !spec.Commands {
		return fault.Invalid("auto_stop", "the %s connector cannot stop cards", spec.Name)
	}
	most := 1
	for _, read := range spec.Reads {
		most = max(most, read.BatchSize)
	}
	if int(account.GetBatchSize()) > most {
		return fault.Invalid("batch_size", "the %s connector's calls take at most %d", spec.Name, most)
	}
	if err := validateCredentials(account.GetCredentials(), spec); err != nil {
		return err
	}
	// Opening makes no call, so the connector is lent nothing that could make one.
	if _, err := c.connectors[spec.Name].Open(carrier.Account{
		ID: account.GetId(), BaseURL: account.GetBaseUrl(), Credentials: account.GetCredentials(), CycleStart: calendar.CycleStart,
	}, carrier.Env{}); err != nil {
		return fault.Invalid("", "the %s connector refuses the account: %v", spec.Name, err)
	}
	return nil
}

func validateCredentials(credentials map[string]string, spec carrier.Spec) error {
	var names []string
	for _, field := range spec.Credentials {
		names = append(names, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		if !slices.Contains(names, name) {
			return fault.Invalid("credentials", "has the key %q, but the %s connector takes %s", name, spec.Name, strings.Join(names, ", "))
		}
	}
	for _, field := range spec.Credentials {
		if credentials[field.Name] == "" && !field.Optional {
			return fault.Invalid("credentials."+field.Name, "is needed by the %s connector", spec.Name)
		}
	}
	return nil
}

// CreateAccount adds an account.
func (c *Catalog) CreateAccount(ctx context.Context, given *pb.CarrierAccount) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if s.Account(given.GetId()) != nil {
			return fault.Exists("carrier account", given.GetId())
		}
		if slices.ContainsFunc(s.Deleting, func(a *Account) bool { return a.ID == given.GetId() }) {
			return fault.Refused("account %s is still being deleted", given.GetId())
		}
		if err := c.putAccount(ctx, tx, nil, given); err != nil {
			return err
		}
		for _, table := range []string{"tb_carrier_polling_param", "tb_account_feed", "tb_account_progress"} {
			if _, err := tx.Exec(ctx, "INSERT INTO "+table+" (account) VALUES ($1)", given.GetId()); err != nil {
				return err
			}
		}
		return nil
	})
}

// UpdateAccount changes the fields that are given.
func (c *Catalog) UpdateAccount(ctx context.Context, given *pb.CarrierAccount) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		existing, err := s.Find(given.GetId())
		if err != nil {
			return err
		}
		return c.putAccount(ctx, tx, existing, given)
	})
}

func (c *Catalog) putAccount(ctx context.Context, tx pgx.Tx, existing *Account, given *pb.CarrierAccount) error {
	account, err := c.Draft(existing, given)
	if err != nil {
		return err
	}
	credentials, err := json.Marshal(account.GetCredentials())
	if err != nil {
		return err
	}
	// The row travels as JSON, which a server may log.
	account.Credentials = nil
	if err := accountTable.Put(ctx, tx, account); err != nil {
		return err
	}
	if existing != nil && len(given.GetCredentials()) == 0 && account.GetBaseUrl() == existing.Public.GetBaseUrl() {
		return nil
	}
	_, err = tx.Exec(ctx, "UPDATE tb_carrier_account SET sealed_credentials = $2, credentials_version = "+db.Micros+" WHERE id = $1",
		account.GetId(), c.Sealer.Seal(credentials, credentialsOwner(account.GetId())))
	return err
}

// UpdateParams changes the scheduling parameters that are given.
func (c *Catalog) UpdateParams(ctx context.Context, given *pb.PollingCarrierParams) (*Snapshot, error) {
	return c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		account, err := s.Find(given.GetAccount())
		if err != nil {
			return err
		}
		return paramTable.Put(ctx, tx, Patched(account.Params, given))
	})
}

// RetireAccount hides an account, with its own polling configs, and leaves its data to be removed.
func (c *Catalog) RetireAccount(ctx context.Context, id string, withCards bool) error {
	_, err := c.change(ctx, func(tx pgx.Tx, s *Snapshot) error {
		if _, err := s.Find(id); err != nil {
			return err
		}
		cards, err := lockAndCount(ctx, tx, id)
		if err != nil {
			return err
		}
		if cards > 0 && !withCards {
			return fault.Refused("account %s has %d cards: move them, or set force to delete them too", id, cards)
		}
		if _, err := tx.Exec(ctx, "DELETE FROM tb_polling_config WHERE account = $1", id); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE tb_carrier_account SET deleting = true WHERE id = $1", id)
		return err
	})
	return err
}

// DropAccount removes a retired account, if no card is left.
func (c *Catalog) DropAccount(ctx context.Context, id string) error {
	_, err := c.change(ctx, func(tx pgx.Tx, _ *Snapshot) error {
		if cards, err := lockAndCount(ctx, tx, id); err != nil || cards > 0 {
			return err
		}
		_, err := tx.Exec(ctx, `WITH gone AS (DELETE FROM tb_carrier_account WHERE id = $1 AND deleting RETURNING id)
			DELETE FROM tb_card_tombstone WHERE account IN (SELECT id FROM gone)`, id)
		return err
	})
	return err
}

func lockAndCount(ctx context.Context, tx pgx.Tx, account string) (cards int64, err error) {
	if _, err := tx.Exec(ctx, "SELECT FROM tb_account_feed WHERE account = $1 FOR UPDATE", account); err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, "SELECT coalesce(sum(cards), 0) FROM tb_card_count WHERE account = $1", account).Scan(&cards)
	return cards, err
}

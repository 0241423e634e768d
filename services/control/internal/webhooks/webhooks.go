// Package webhooks pushes events to users' URLs: in order, at least once, and
// signed as Standard Webhooks specifies.
package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/netguard"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const (
	// Each webhook reads the event log for itself.
	maxWebhooks  = 100
	secretPrefix = "whsec_"
)

var (
	// Table reads webhooks as the API shows them.
	Table = db.NewTable[*pb.Webhook]("tb_webhook", "id", "secret", "all_types")
	// settings writes only what users set.
	settings = db.NewTable[*pb.Webhook]("tb_webhook", "id", "secret", "all_types", "delivered_through", "consecutive_failures", "last_error", "created_at")
)

// Webhooks keeps the webhooks, and delivers to those that this replica holds.
type Webhooks struct {
	service   *daemon.Service
	store     *fleet.Store
	transport http.RoundTripper
	changed   daemon.Bell
}

// New makes a Webhooks, which delivers nothing until it is run.
func New(service *daemon.Service, store *fleet.Store) *Webhooks {
	return &Webhooks{service: service, store: store, transport: newTransport(), changed: daemon.NewBell()}
}

// Get finds a webhook.
func (w *Webhooks) Get(ctx context.Context, id int32) (*pb.Webhook, error) {
	return Table.Get(ctx, w.store.Pool, fault.NotFound("webhook", id), "WHERE id = $1", id)
}

// Create subscribes to the events from now on. Its reply has the secret.
func (w *Webhooks) Create(ctx context.Context, given *pb.Webhook) (*pb.Webhook, error) {
	webhook := catalog.Patched(&pb.Webhook{Url: new(""), Account: new(""), Disabled: new(false), Secret: newSecret()}, given)
	if err := w.save(ctx, given, func(tx pgx.Tx) error {
		var count int
		if err := tx.QueryRow(ctx, "SELECT count(*), nextval(pg_get_serial_sequence('tb_webhook', 'id')) FROM tb_webhook").Scan(&count, &webhook.Id); err != nil {
			return err
		}
		if count >= maxWebhooks {
			return fault.Refused("there are %d webhooks, which is the limit: delete one", maxWebhooks)
		}
		if err := w.put(ctx, tx, webhook); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "UPDATE tb_webhook SET delivered_through = (SELECT last_id FROM tb_event_head) WHERE id = $1", webhook.GetId())
		return err
	}); err != nil {
		return nil, err
	}
	stored, err := w.Get(ctx, webhook.GetId())
	if err != nil {
		return nil, err
	}
	stored.Secret = webhook.GetSecret()
	return stored, nil
}

// Update changes the fields that are given. An event that is waiting is tried again at once.
func (w *Webhooks) Update(ctx context.Context, given *pb.Webhook) (*pb.Webhook, error) {
	if err := w.save(ctx, given, func(tx pgx.Tx) error {
		existing, err := Table.Get(ctx, tx, fault.NotFound("webhook", given.GetId()), "WHERE id = $1 FOR UPDATE", given.GetId())
		if err != nil {
			return err
		}
		if given.GetAllTypes() {
			existing.Types = nil
		}
		return w.put(ctx, tx, catalog.Patched(existing, given))
	}); err != nil {
		return nil, err
	}
	return w.Get(ctx, given.GetId())
}

// Delete removes a webhook.
func (w *Webhooks) Delete(ctx context.Context, id int32) error {
	defer w.changed.Ring()
	tag, err := w.store.Pool.Exec(ctx, "DELETE FROM tb_webhook WHERE id = $1", id)
	if err == nil && tag.RowsAffected() == 0 {
		return fault.NotFound("webhook", id)
	}
	return err
}

func (w *Webhooks) save(ctx context.Context, given *pb.Webhook, write func(pgx.Tx) error) error {
	if given.GetAllTypes() && len(given.GetTypes()) > 0 {
		return fault.Invalid("all_types", "cannot be given with types")
	}
	snapshot, err := w.store.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	if err := snapshot.CheckAccount("account", given.GetAccount()); err != nil {
		return err
	}
	defer w.changed.Ring()
	return db.Begin(ctx, w.store.Pool, write)
}

// put keeps the stored secret if the webhook has none.
func (w *Webhooks) put(ctx context.Context, tx pgx.Tx, webhook *pb.Webhook) error {
	if err := checkURL(webhook.GetUrl()); err != nil {
		return err
	}
	var sealed []byte
	if secret := webhook.GetSecret(); secret != "" {
		encoded, prefixed := strings.CutPrefix(secret, secretPrefix)
		if key, err := base64.StdEncoding.DecodeString(encoded); err != nil || !prefixed || len(key) < 24 || len(key) > 64 {
			return fault.Invalid("secret", "must be %s and 24 to 64 bytes in base64", secretPrefix)
		}
		sealed = w.store.Catalog.Sealer.Seal([]byte(secret), secretOwner(webhook.GetId()))
	}
	// The row travels as JSON, which a server may log.
	row := &pb.Webhook{Id: webhook.GetId(), Url: webhook.Url, Types: webhook.GetTypes(), Account: webhook.Account, Disabled: webhook.Disabled}
	if err := settings.Put(ctx, tx, row); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE tb_webhook SET sealed_secret = coalesce($2, sealed_secret), version = version + 1,
		consecutive_failures = 0, failure = '', gap = '' WHERE id = $1`, webhook.GetId(), sealed)
	return err
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return fault.Invalid("url", "must be an http or https URL")
	}
	if u.User != nil {
		return fault.Invalid("url", "must have no user or password: check the signature instead")
	}
	if err := netguard.CheckHost(u.Hostname()); err != nil {
		return fault.Invalid("url", "%v", err)
	}
	return nil
}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

func secretOwner(id int32) string { return "webhook:" + strconv.Itoa(int(id)) }

package webhooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control/internal/events"
)

const (
	eventsPerRead = 200
	// After catching up a courier rests, so that a busy log is read in batches.
	rest                  = 50 * time.Millisecond
	firstRetry, lastRetry = 500 * time.Millisecond, 5 * time.Minute
)

var errNotHeld = errors.New("the webhook has changed, or another replica has it")

// A courier delivers one webhook's events, each only after the one before it was taken.
type courier struct {
	*Webhooks
	hold
}

func (c *courier) run(ctx context.Context) {
	trouble := daemon.NewTrouble(c.service.Log.With().Int32("webhook", c.ID).Logger(), "delivering to a webhook")
	for ok := true; ok; ok = daemon.Sleep(ctx, time.Second) {
		if err := c.follow(ctx, trouble); !errors.Is(err, errNotHeld) {
			trouble.Note(ctx, err)
		}
	}
}

// follow delivers from the stored cursor on, until something other than the endpoint fails.
func (c *courier) follow(ctx context.Context, trouble *daemon.Trouble) error {
	webhook, err := Table.Get(ctx, c.store.Pool, errNotHeld, "WHERE id = $1 AND version = $2", c.ID, c.Version)
	if err != nil {
		return err
	}
	signer, err := c.signer(ctx)
	if err != nil {
		return errors.Join(err, c.record(ctx, "failure = $4", "the secret cannot be read: set a new one"))
	}
	to := endpoint{c.transport, webhook.GetUrl(), signer}
	filter := events.Filter{Types: webhook.GetTypes()}
	if account := webhook.GetAccount(); account != "" {
		filter.Accounts = []string{account}
	}
	for cursor := webhook.GetDeliveredThrough(); ; {
		batch, next, err := c.store.Events.Next(ctx, cursor, filter, eventsPerRead)
		if gap := describeGap(cursor, err); gap != "" {
			next, err = 0, c.record(ctx, "gap = $4", gap)
		}
		if err != nil {
			return err
		}
		for _, event := range batch {
			if err := c.deliver(ctx, to, event, trouble); err != nil {
				return err
			}
		}
		if cursor = next; len(batch) < eventsPerRead {
			if err := c.record(ctx, "delivered_through = $4", cursor); err != nil || !daemon.Sleep(ctx, rest) {
				return err
			}
		}
	}
}

func (c *courier) signer(ctx context.Context) (*standardwebhooks.Webhook, error) {
	var sealed []byte
	if err := c.store.Pool.QueryRow(ctx, "SELECT sealed_secret FROM tb_webhook WHERE id = $1", c.ID).Scan(&sealed); err != nil {
		return nil, err
	}
	secret, err := c.store.Catalog.Sealer.Open(sealed, secretOwner(c.ID))
	if err != nil {
		return nil, err
	}
	return standardwebhooks.NewWebhook(string(secret))
}

// describeGap is empty unless the log has refused the cursor.
func describeGap(cursor int64, err error) string {
	const resumed = "delivery went on from the oldest event kept"
	switch {
	case errors.Is(err, events.ErrCursorExpired):
		return fmt.Sprintf("events after %d passed retention before they were delivered: %s", cursor, resumed)
	case errors.Is(err, events.ErrCursorVoid):
		return fmt.Sprintf("the cursor %d was void, as after a restore of the database: %s", cursor, resumed)
	}
	return ""
}

// deliver tries until the endpoint takes the event.
func (c *courier) deliver(ctx context.Context, to endpoint, event *pb.Event, trouble *daemon.Trouble) error {
	waits := &backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.2}
	for {
		failure := to.post(ctx, event)
		if trouble.Note(ctx, failure); failure == nil {
			return c.record(ctx, "delivered_through = $4, consecutive_failures = 0, failure = ''", event.GetId())
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := c.record(ctx, "consecutive_failures = consecutive_failures + 1, failure = $4", failure.Error()); err != nil {
			return err
		}
		if !daemon.Sleep(ctx, waits.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// record sets columns from a value, $4, if the webhook is still this courier's. It
// outlasts ctx by a moment, so that a shutdown does not repeat an event that was taken.
func (c *courier) record(ctx context.Context, assignments string, value any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), holdFor)
	defer cancel()
	tag, err := c.store.Pool.Exec(ctx, "UPDATE tb_webhook SET "+assignments+" WHERE id = $1 AND version = $2 AND holder = $3", c.ID, c.Version, c.service.ID, value)
	if err == nil && tag.RowsAffected() == 0 {
		return errNotHeld
	}
	return err
}

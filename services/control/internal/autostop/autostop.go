// Package autostop stops cards at their usage limits, and resumes those that it
// stopped when their next cycle starts or their limit is raised.
package autostop

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/audit"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const heldAlert = pb.AlertKind_ALERT_KIND_AUTO_STOP_HELD

// Sweep issues the stops and resumes that are due. Any number of replicas may run it.
func Sweep(ctx context.Context, store *fleet.Store) error {
	snapshot := store.Catalog.Current()
	if snapshot.Settings.Legacy || !snapshot.Settings.CommandsEnabled {
		return nil
	}
	alerts, err := store.AccountAlerts(ctx)
	if err != nil {
		return err
	}
	err = resume(ctx, store)
	for _, account := range snapshot.Accounts {
		var (
			hold    string
			stopErr error
		)
		if account.Public.GetAutoStop() {
			hold, stopErr = stop(ctx, store, account)
		}
		alerted := slices.ContainsFunc(alerts, func(a *pb.Alert) bool { return a.GetAccount() == account.ID && a.GetKind() == heldAlert })
		if stopErr == nil && alerted != (hold != "") {
			stopErr = store.SetAccountAlert(ctx, account.ID, heldAlert, hold)
		}
		err = errors.Join(err, stopErr)
	}
	return err
}

// overLimit picks an account's cards that are over their limits in this cycle, and not dealt with.
const overLimit = `FROM tb_iot_card WHERE account = $1 AND usage_level = 2 AND auto_stop = 0
	AND cycle_start >= $2 AND usage_limit_bytes > 0 AND used_bytes >= usage_limit_bytes * $3::float8 / 100`

// stop stops an account's cards that are over their limits, or says why it holds.
func stop(ctx context.Context, store *fleet.Store, account *catalog.Account) (hold string, err error) {
	rules := account.Rules
	cycleStart, cycleEnd := rules.Cycle(time.Now())
	iccids, err := db.Column[string](ctx, store.Pool, "SELECT iccid "+overLimit+" LIMIT $4", account.ID, cycleStart, rules.LimitPercent, fleet.ChunkCards)
	if err != nil || len(iccids) == 0 {
		return "", err
	}
	err = store.Write(ctx, fleet.Scope{Accounts: []string{account.ID}, ICCIDs: iccids}, func(tx *fleet.Tx) error {
		// Counted under the account's lock, so that replicas cannot each take the whole allowance.
		var due, stopped, cards int64
		if err := tx.QueryRow(ctx, `WITH due AS (SELECT iccid `+overLimit+` AND coalesce(status, '') NOT IN ('suspended', 'terminated'))
			SELECT (SELECT count(*) FROM due), (SELECT count(*) FROM (
				SELECT iccid FROM tb_card_command WHERE automatic AND account = $1 AND created_at > now() - interval '1 hour' AND action = $4
				EXCEPT TABLE due) others),
			(SELECT coalesce(sum(cards), 0) FROM tb_card_count WHERE account = $1)`,
			account.ID, cycleStart, rules.LimitPercent, pb.CommandAction_COMMAND_ACTION_STOP.String()).Scan(&due, &stopped, &cards); err != nil {
			return err
		}
		allowed := int64(math.Ceil(account.Public.GetAutoStopMaxShare() * float64(cards)))
		if hold = ""; due > 0 && due+stopped > allowed {
			hold = fmt.Sprintf("%d cards are over their usage limits and %d were stopped in the last hour, but auto_stop_max_share allows %d: "+
				"check the carrier's figures, then raise the limits or the share", due, stopped, allowed)
			return nil
		}
		var stopping []*fleet.Card
		for _, iccid := range iccids {
			c := tx.Card(iccid)
			if c == nil || c.Account != account.ID || c.AutoStop != fleet.Armed || rules.UsageLevel(&c.Card) != policy.AtLimit {
				continue
			}
			if c.AutoStop = fleet.Acted; !stoppedAlready(c) {
				c.AutoResumeAt, stopping = cycleEnd, append(stopping, c)
			}
		}
		return issue(ctx, tx, card.Stop, "the usage limit was reached", stopping)
	})
	return hold, err
}

// stoppedAlready reports whether a card is out of service, or soon will be. If
// that is another's doing, automatic stop must not come to own it and resume it.
func stoppedAlready(c *fleet.Card) bool {
	if c.Open != nil {
		return card.Action(c.Open.GetAction()) == card.Stop
	}
	return c.OutOfService()
}

func resume(ctx context.Context, store *fleet.Store) error {
	iccids, err := db.Column[string](ctx, store.Pool, "SELECT iccid FROM tb_iot_card WHERE auto_resume_at <= now() LIMIT $1", fleet.ChunkCards)
	if err != nil || len(iccids) == 0 {
		return err
	}
	return store.Write(ctx, fleet.Scope{ICCIDs: iccids}, func(tx *fleet.Tx) error {
		var resuming []*fleet.Card
		for _, iccid := range iccids {
			if c := tx.Card(iccid); c != nil && !c.AutoResumeAt.IsZero() && !c.AutoResumeAt.After(tx.Now) {
				c.AutoResumeAt, resuming = time.Time{}, append(resuming, c)
			}
		}
		return issue(ctx, tx, card.Resume, "a new cycle began, or the usage limit was raised", resuming)
	})
}

func issue(ctx context.Context, tx *fleet.Tx, action card.Action, reason string, cards []*fleet.Card) error {
	order := fleet.Order{Action: action, Reason: reason, Automatic: true}
	if err := order.Prepare(tx.Catalog, tx.Now); err != nil {
		return err
	}
	commands, err := tx.Issue(ctx, order, cards...)
	if err != nil {
		return err
	}
	return audit.Automatic(ctx, tx, commands)
}

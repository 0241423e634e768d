package keeper

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/limiter"
	"github.com/simpoll/simpoll/libs/queue"
	"github.com/simpoll/simpoll/services/control/internal/catalog"
)

type accountAlert struct {
	account string
	kind    pb.AlertKind
}

var troubleAlerts = map[limiter.Trouble]pb.AlertKind{
	limiter.CarrierDown:        pb.AlertKind_ALERT_KIND_CARRIER_DOWN,
	limiter.CredentialsRefused: pb.AlertKind_ALERT_KIND_CREDENTIALS,
}

// reviewAlerts opens and recovers the alerts for accounts' health, and for their many failing cards.
func (k *Keeper) reviewAlerts(ctx context.Context, snapshot *catalog.Snapshot, heads map[string]*queue.Head) error {
	alerts, err := k.store.AccountAlerts(ctx)
	if err != nil {
		return err
	}
	live := map[accountAlert]bool{}
	for _, alert := range alerts {
		live[accountAlert{alert.GetAccount(), alert.GetKind()}] = true
	}
	var (
		id      string
		count   int
		failing = map[string]int{}
	)
	rows, _ := k.store.Pool.Query(ctx, `SELECT account, sum(open + handled) FROM tb_alert_count WHERE "check" <> 'CHECK_TYPE_UNSPECIFIED' GROUP BY account`)
	if _, err := pgx.ForEachRow(rows, []any{&id, &count}, func() error {
		failing[id] = count
		return nil
	}); err != nil {
		return err
	}

	// Between its two conditions an alert stays as it is, so that it does not flap.
	review := func(alert accountAlert, open, recovered bool, cause string) {
		if open && !live[alert] {
			err = errors.Join(err, k.store.SetAccountAlert(ctx, alert.account, alert.kind, cause))
		} else if recovered && live[alert] {
			err = errors.Join(err, k.store.SetAccountAlert(ctx, alert.account, alert.kind, ""))
		}
	}
	threshold := snapshot.Settings.AccountAlertThreshold
	for _, account := range snapshot.Accounts {
		n := failing[account.ID]
		review(accountAlert{account.ID, pb.AlertKind_ALERT_KIND_MANY_CARDS}, n >= threshold, 2*n < threshold,
			fmt.Sprintf("%d checks of the account's cards keep failing", n))
		head := heads[account.ID]
		if head == nil {
			continue
		}
		health := &head.Ledger.Health
		_, cause := head.Ledger.State(account.Rules)
		for trouble, kind := range troubleAlerts {
			troubled := health.Trouble == trouble
			review(accountAlert{account.ID, kind}, troubled && health.Confirmed(head.Now) && !account.Rules.Halted(head.Now), !troubled, cause)
		}
	}
	return err
}

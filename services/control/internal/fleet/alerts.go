package fleet

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// An alertBook is the alerts that a write has read or changed.
type alertBook struct {
	live    map[alertKey]*pb.Alert
	changed map[*pb.Alert]bool
	// opened holds the new ones. They, and their copies in events, get ids when the write is saved.
	opened []*pb.Alert
	copies map[*pb.Alert][]*pb.Alert
}

type alertKey struct {
	iccid string
	check card.Check
}

func (tx *Tx) loadAlerts(ctx context.Context, cards []*Card) error {
	tx.alerts = alertBook{live: map[alertKey]*pb.Alert{}, changed: map[*pb.Alert]bool{}, copies: map[*pb.Alert][]*pb.Alert{}}
	var iccids []string
	for _, c := range cards {
		if c.Alerting != 0 {
			iccids = append(iccids, c.ICCID)
		}
	}
	if iccids == nil {
		return nil
	}
	alerts, err := Alerts.Select(ctx, tx, "WHERE iccid = ANY($1) AND recovered_at IS NULL", iccids)
	for _, alert := range alerts {
		tx.alerts.live[alertKey{alert.GetIccid(), card.CheckFromProto(alert.GetCheck())}] = alert
	}
	return err
}

// reviewAlerts opens an alert for a check at the threshold, once, and recovers it at the first success.
func (tx *Tx) reviewAlerts(c *Card, threshold int) {
	for check := range card.AllChecks.All() {
		failure := c.Attempts[check].Failure
		// A check that is polled no more could never succeed, and its alert would stay for ever.
		if c.Disabled || c.Values.Status == card.StatusTerminated && check != card.CheckStatus {
			failure.Count = 0
		}
		if !c.Alerting.Has(check) && failure.Count < threshold {
			continue
		}
		key := alertKey{c.ICCID, check}
		switch alert := tx.alerts.live[key]; {
		case failure.Count == 0:
			c.Alerting.Remove(check)
			if delete(tx.alerts.live, key); alert != nil {
				tx.recoverAlert(alert)
			}
		case alert == nil:
			c.Alerting.Add(check)
			tx.alerts.live[key] = tx.openAlert(&pb.Alert{
				Kind: pb.AlertKind_ALERT_KIND_CARD, Account: c.Account, Iccid: c.ICCID, Check: check.Proto(),
				ConsecutiveFailures: int32(failure.Count), LastError: failure.Error,
			})
		case int(alert.GetConsecutiveFailures()) != failure.Count:
			alert.ConsecutiveFailures, alert.LastError = int32(failure.Count), failure.Error
			tx.alerts.changed[alert] = true
		}
	}
}

func (tx *Tx) forgetFailures(c *Card) {
	for check := range c.Attempts {
		if attempt := &c.Attempts[check]; attempt.Failure.Happened() {
			*attempt = card.Attempt{StartedAt: attempt.ReadAt, ReadAt: attempt.ReadAt}
		}
	}
	tx.reviewAlerts(c, 1)
}

func (tx *Tx) openAlert(alert *pb.Alert) *pb.Alert {
	alert.State, alert.OpenedAt = pb.AlertState_ALERT_STATE_OPEN, card.Timestamp(tx.Now)
	tx.alerts.opened = append(tx.alerts.opened, alert)
	tx.announceAlert(alert, pb.EventType_EVENT_TYPE_ALERT_OPENED)
	return alert
}

func (tx *Tx) recoverAlert(alert *pb.Alert) {
	alert.State, alert.RecoveredAt = pb.AlertState_ALERT_STATE_RECOVERED, card.Timestamp(tx.Now)
	tx.announceAlert(alert, pb.EventType_EVENT_TYPE_ALERT_RECOVERED)
}

func (tx *Tx) announceAlert(alert *pb.Alert, kind pb.EventType) {
	copied := proto.CloneOf(alert)
	tx.alerts.changed[alert], tx.alerts.copies[alert] = true, append(tx.alerts.copies[alert], copied)
	tx.events = append(tx.events, &pb.Event{
		Type: kind, Iccid: alert.GetIccid(), Account: alert.GetAccount(), OccurredAt: card.Timestamp(tx.Now), Alert: copied,
	})
}

func (tx *Tx) saveAlerts(ctx context.Context) error {
	book := &tx.alerts
	if len(book.opened) > 0 {
		ids, err := Alerts.NextIDs(ctx, tx, len(book.opened))
		if err != nil {
			return err
		}
		for i, alert := range book.opened {
			for _, same := range append(book.copies[alert], alert) {
				same.Id = ids[i]
			}
		}
	}
	changed := make([]*pb.Alert, 0, len(book.changed))
	for alert := range book.changed {
		changed = append(changed, alert)
	}
	return Alerts.Put(ctx, tx, changed...)
}

// AccountAlerts gives the accounts' own alerts that have not recovered.
func (s *Store) AccountAlerts(ctx context.Context) ([]*pb.Alert, error) {
	return Alerts.Select(ctx, s.Pool, "WHERE iccid = '' AND recovered_at IS NULL")
}

// SetAccountAlert opens an account's alert of a kind for a cause, or with no cause recovers it, unless it is so already.
func (s *Store) SetAccountAlert(ctx context.Context, account string, kind pb.AlertKind, cause string) error {
	return s.Write(ctx, Scope{Accounts: []string{account}}, func(tx *Tx) error {
		live, err := Alerts.Select(ctx, tx, "WHERE iccid = '' AND recovered_at IS NULL AND account = $1", account)
		switch i := slices.IndexFunc(live, func(alert *pb.Alert) bool { return alert.GetKind() == kind }); {
		case err != nil:
		case i < 0 && cause != "":
			tx.openAlert(&pb.Alert{Kind: kind, Account: account, LastError: cause})
		case i >= 0 && cause == "":
			tx.recoverAlert(live[i])
		}
		return err
	})
}

// HandleAlerts notes that someone has seen the alerts that a condition picks, and
// says how many there were. One that has recovered takes the note, and stays recovered.
func (s *Store) HandleAlerts(ctx context.Context, where *db.Where, note string) (handled int, err error) {
	for after := int64(0); ; {
		picked, err := db.Rows[struct {
			ID      int64
			Account string
		}](ctx, s.Pool, fmt.Sprintf("SELECT id, account FROM tb_polling_failure_alert %s AND id > %d ORDER BY id LIMIT %d", where, after, ChunkCards), where.Args...)
		if err != nil || len(picked) == 0 {
			return handled, err
		}
		var (
			scope Scope
			ids   []int64
		)
		for _, alert := range picked {
			scope.Accounts, ids = append(scope.Accounts, alert.Account), append(ids, alert.ID)
		}
		if err := s.Write(ctx, scope, func(tx *Tx) error {
			_, err := tx.Exec(ctx, `UPDATE tb_polling_failure_alert SET note = $2, handled_at = now(),
				state = CASE WHEN recovered_at IS NULL THEN $3 ELSE state END WHERE id = ANY($1)`, ids, note, pb.AlertState_ALERT_STATE_HANDLED.String())
			return err
		}); err != nil {
			return handled, err
		}
		handled, after = handled+len(ids), ids[len(ids)-1]
	}
}

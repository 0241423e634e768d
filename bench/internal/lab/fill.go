package lab

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/libs/card"
)

// Group is some accounts that are alike, and the cards that they share out.
type Group struct {
	// Account's id is numbered if there are several.
	Account         *pb.CarrierAccount
	Accounts, Cards int
	// Config holds the intervals.
	Config *pb.PollingConfig
	// AllValues gives the cards a package and a last run of all five checks, and not just usage.
	AllValues bool
}

// IDs are those of the group's accounts.
func (g Group) IDs() []string {
	if g.Accounts <= 1 {
		return []string{g.Account.GetId()}
	}
	ids := make([]string, g.Accounts)
	for i := range ids {
		ids[i] = fmt.Sprintf("%s-%d", g.Account.GetId(), i)
	}
	return ids
}

// Add adds a group, with the next cards of the fleet, and returns once it is
// polled. Its cards have been read before, so a first sweep is not what is measured.
func (s *Simpoll) Add(ctx context.Context, g Group) error {
	ids := g.IDs()
	for _, id := range ids {
		account := proto.CloneOf(g.Account)
		account.Id, account.Paused = id, new(true)
		if _, err := s.CreateCarrierAccount(ctx, account); err != nil {
			return err
		}
	}
	config := proto.CloneOf(g.Config)
	config.Name, config.Priority = new(g.Account.GetId()), new(int32(100))
	if len(ids) == 1 {
		config.Account = &ids[0]
	}
	if _, err := s.CreatePollingConfig(ctx, config); err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, s.lab.DB, func(tx pgx.Tx) error { return s.fill(ctx, tx, g) }); err != nil {
		return err
	}
	if err := s.lab.Settle(ctx); err != nil {
		return err
	}
	if err := s.AwaitLoaded(ctx); err != nil {
		return err
	}
	return s.Pause(ctx, g.Account.GetPaused(), ids...)
}

// RareCategory is that of one card in a thousand. As many are suspended.
const RareCategory = "meters"

// fill writes cards straight into control's tables, which is several times quicker than the API.
func (s *Simpoll) fill(ctx context.Context, tx pgx.Tx, g Group) error {
	ids, first, now := g.IDs(), s.cards, time.Now().UTC()
	s.cards += g.Cards
	cycle := time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	columns := strings.Fields(`iccid account msisdn category status used_bytes revision born_revision created_at cycle_start realname`)
	constant := []any{now, cycle, true}
	checks := card.ChecksOf(card.CheckUsage)
	if g.AllValues {
		checks = card.AllChecks
		columns = append(columns, "package_name", "package_total_bytes", "package_remaining_bytes", "package_expires_at")
		constant = append(constant, "IoT 1G monthly", int64(1<<30), int64(700<<20), cycle.AddDate(1, 0, 0))
	}
	for check := range checks.All() {
		at := now.Add(-time.Duration(card.NumChecks-check) * 1234567 * time.Microsecond)
		columns = append(columns, check.String()+"_checked_at", check.String()+"_read_at")
		constant = append(constant, at, at)
	}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"tb_iot_card"}, columns, pgx.CopyFromSlice(g.Cards, func(i int) ([]any, error) {
		n, category, status := first+i, "", card.StatusActive
		switch n % 1000 {
		case 500:
			category = RareCategory
		case 999:
			status = card.StatusSuspended
		}
		account, revision := ids[i*len(ids)/g.Cards], int64(i+1)
		return append([]any{fleet.ICCID(n), account, fleet.MSISDN(n), category, status.String(), fleet.UsedBytes(n), revision, revision}, constant...), nil
	})); err != nil {
		return err
	}
	const verified = 2
	if _, err := tx.Exec(ctx, `INSERT INTO tb_card_count
		SELECT account, category, CASE status WHEN 'active' THEN $2::smallint ELSE $3 END, $4, false, count(*)
		FROM tb_iot_card WHERE account = ANY($1) GROUP BY account, category, status`,
		ids, int16(card.StatusActive), int16(card.StatusSuspended), verified); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE tb_account_feed f
		SET revision = coalesce((SELECT max(revision) FROM tb_iot_card WHERE account = f.account), 0) WHERE account = ANY($1)`, ids)
	return err
}

// FillHistory gives every fifth card an open alert, and every card two events. There must be just one group.
func (s *Simpoll) FillHistory(ctx context.Context) error {
	if _, err := s.lab.DB.Exec(ctx, `INSERT INTO tb_polling_failure_alert (kind, account, iccid, "check", state, consecutive_failures, last_error, note, opened_at)
		SELECT $1, account, iccid, $2, $3, 5, 'E' || revision % 7 || ': the carrier does not know the card', '', now()
		FROM tb_iot_card WHERE revision % 5 = 0`,
		pb.AlertKind_ALERT_KIND_CARD.String(), pb.CheckType_CHECK_TYPE_CARDDATA.String(), pb.AlertState_ALERT_STATE_OPEN.String()); err != nil {
		return err
	}
	body, err := proto.Marshal(&pb.Event{
		OccurredAt: timestamppb.Now(), Old: &pb.CardValues{UsedBytes: new(int64(100 << 20))}, New: &pb.CardValues{UsedBytes: new(int64(101 << 20))},
	})
	if err != nil {
		return err
	}
	_, err = s.lab.DB.Exec(ctx, `WITH head AS (UPDATE tb_event_head SET last_id = last_id + 2 * $1::bigint RETURNING last_id - 2 * $1::bigint AS id)
		INSERT INTO tb_event SELECT head.id + round * $1::bigint + revision, $2, account, iccid, $3
		FROM head, generate_series(0, 1) AS round, tb_iot_card`, s.cards, int16(pb.EventType_EVENT_TYPE_USAGE_CHANGED), body)
	return err
}

// AwaitPurged waits until nothing is left of a deleted account.
func (s *Simpoll) AwaitPurged(ctx context.Context, account string) error {
	return Await(ctx, account+" to be purged", Patience, func() (gone bool, err error) {
		err = s.lab.DB.QueryRow(ctx, "SELECT NOT EXISTS (SELECT FROM tb_carrier_account WHERE id = $1)", account).Scan(&gone)
		return gone, err
	})
}

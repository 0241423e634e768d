package staleness

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	*Finder
	ctx context.Context
}

func newFixture(t *testing.T) fixture {
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	require.NoError(t, db.Migrate(t.Context(), pool))
	f := fixture{&Finder{pool: pool, spanCards: 3}, t.Context()}
	f.exec(t, `INSERT INTO tb_carrier_account SELECT id, '', '', 1, 1, 0, false, '', 1, 0, 0, 0, 0, 0, 0, '', false, 0, now() FROM unnest('{a,b,c}'::text[]) id`)
	f.exec(t, "INSERT INTO tb_account_feed (account) SELECT id FROM tb_carrier_account")
	return f
}

func (f fixture) exec(t require.TestingT, sql string, args ...any) {
	_, err := f.pool.Exec(f.ctx, sql, args...)
	require.NoError(t, err)
}

// put adds, moves or imports a card, which may give it any read time.
func (f fixture) put(t require.TestingT, iccid, account string, readAt *time.Time) {
	f.exec(t, `WITH feed AS (UPDATE tb_account_feed SET revision = revision + 1 WHERE account = $2 RETURNING revision)
		INSERT INTO tb_iot_card (iccid, account, revision, born_revision, created_at, carddata_read_at) SELECT $1, $2, revision, 1, now(), $3 FROM feed
		ON CONFLICT (iccid) DO UPDATE SET account = $2, revision = excluded.revision, carddata_read_at = $3`, iccid, account, readAt)
}

func (f fixture) survey(t require.TestingT) {
	f.latest.Store(nil)
	require.NoError(t, f.Survey(f.ctx))
}

// page gives what a search finds, and what a scan does.
func (f fixture) page(t require.TestingT, search Search) (found, scanned []string) {
	for finder, into := range map[*Finder]*[]string{f.Finder: &found, {pool: f.pool}: &scanned} {
		where := new(db.Where).If(search.Account != "", "account = ?", search.Account).And("iccid > ?", search.After)
		cards, err := finder.Page(f.ctx, where, search)
		require.NoError(t, err)
		for _, c := range cards {
			*into = append(*into, c.ICCID)
		}
	}
	return found, scanned
}

func TestASearchFindsWhatAScanFinds(t *testing.T) {
	f, hits := newFixture(t), 0
	iccid := rapid.Map(rapid.IntRange(10, 40), func(n int) string { return fmt.Sprint(n) })
	hour := rapid.Map(rapid.IntRange(0, 9), func(n int) time.Time { return epoch.Add(time.Duration(n) * time.Hour) })
	rapid.Check(t, func(t *rapid.T) {
		f.exec(t, "DELETE FROM tb_iot_card")
		put := func(t *rapid.T) {
			f.put(t, iccid.Draw(t, "card"), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "account"), rapid.Ptr(hour, true).Draw(t, "read"))
		}
		for range 10 {
			put(t)
		}
		f.survey(t)
		t.Repeat(map[string]func(*rapid.T){
			"put":    put,
			"survey": func(t *rapid.T) { f.survey(t) },
			"delete": func(t *rapid.T) { f.exec(t, "DELETE FROM tb_iot_card WHERE iccid = $1", iccid.Draw(t, "card")) },
			"poll": func(t *rapid.T) {
				f.exec(t, "UPDATE tb_iot_card SET carddata_read_at = greatest(carddata_read_at, $2) WHERE iccid >= $1", iccid.Draw(t, "card"), hour.Draw(t, "read"))
			},
			"search": func(t *rapid.T) {
				found, scanned := f.page(t, Search{
					Check: card.CheckUsage, Since: hour.Draw(t, "since"), Limit: rapid.IntRange(1, 8).Draw(t, "limit"),
					Account: rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "account"), After: rapid.OneOf(rapid.Just(""), iccid).Draw(t, "after"),
				})
				require.Equal(t, scanned, found)
				hits += len(found)
			},
		})
	})
	require.Positive(t, hits)
}

func TestASurveyIsTrustedUntilTheDatabaseGoesBack(t *testing.T) {
	f, search := newFixture(t), Search{Check: card.CheckUsage, Since: epoch, Limit: 10}
	f.put(t, "1", "a", &epoch)
	f.survey(t)
	f.exec(t, "UPDATE tb_iot_card SET carddata_read_at = NULL")
	found, _ := f.page(t, search)
	require.Empty(t, found, "the span is passed over")

	f.exec(t, "UPDATE tb_account_feed SET revision = 0")
	found, _ = f.page(t, search)
	require.Equal(t, []string{"1"}, found)
}

func TestARestoreOfReadTimesAloneIsNoticed(t *testing.T) {
	f, search := newFixture(t), Search{Check: card.CheckUsage, Since: epoch, Limit: 10}
	f.put(t, "1", "a", nil)
	f.exec(t, "CREATE TABLE backup AS TABLE tb_iot_card")
	f.exec(t, "UPDATE tb_iot_card SET carddata_read_at = $1", epoch)
	f.survey(t)
	f.exec(t, "TRUNCATE tb_iot_card")
	f.exec(t, "INSERT INTO tb_iot_card TABLE backup")
	found, _ := f.page(t, search)
	require.Equal(t, []string{"1"}, found)
}

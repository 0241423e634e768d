package fleet

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/db"
)

// A cohortKey is all that polling configs can tell cards apart by.
type cohortKey struct {
	account, category string
	status, realname  int16
	disabled          bool
}

const (
	realnameUnknown int16 = iota
	realnameMissing
	realnameVerified
)

func cohortOf(c *Card) cohortKey {
	key := cohortKey{account: c.Account, category: c.Category, status: int16(c.Values.Status), disabled: c.Disabled}
	switch {
	case !c.Values.Has.Has(card.CheckRealname):
	case c.Values.Realname:
		key.realname = realnameVerified
	default:
		key.realname = realnameMissing
	}
	return key
}

func queueCounts(batch *pgx.Batch, changes map[cohortKey]int64) {
	for key, n := range changes {
		if n != 0 {
			batch.Queue(`INSERT INTO tb_card_count AS c VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT ON CONSTRAINT tb_card_count_pkey DO UPDATE SET cards = c.cards + excluded.cards`,
				key.account, key.category, key.status, key.realname, key.disabled, n)
		}
	}
}

// Cohorts counts the cards of one account, or with "" of each, without reading them.
func Cohorts(ctx context.Context, q db.Querier, account string) (map[string][]policy.Cohort, error) {
	var (
		key     cohortKey
		cards   int64
		cohorts = map[string][]policy.Cohort{}
		where   = new(db.Where).And("cards > 0").If(account != "", "account = ?", account)
	)
	rows, _ := q.Query(ctx, "SELECT account, category, status, realname, polling_disabled, cards FROM tb_card_count "+where.String(), where.Args...)
	_, err := pgx.ForEachRow(rows, []any{&key.account, &key.category, &key.status, &key.realname, &key.disabled, &cards}, func() error {
		like := card.Card{Profile: card.Profile{Category: key.category, Disabled: key.disabled}}
		like.Values.SetStatus(card.Status(key.status))
		if key.realname != realnameUnknown {
			like.Values.SetRealname(key.realname == realnameVerified)
		}
		cohorts[key.account] = append(cohorts[key.account], policy.Cohort{Like: like, Cards: cards})
		return nil
	})
	return cohorts, err
}

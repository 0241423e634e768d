package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/simpoll/simpoll/services/control/internal/db"
)

var selectSQL = "SELECT " + list(columns, func(_ int, c column) string { return c.name }) + " FROM tb_iot_card "

func list(columns []column, item func(i int, c column) string) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = item(i, c)
	}
	return strings.Join(items, ", ")
}

// Each shows visit the cards that a clause, from WHERE on, picks, without their
// open commands. It uses one Card again and again.
func Each(ctx context.Context, q db.Querier, visit func(*Card) error, clause string, args ...any) error {
	targets, assigns := make([]any, len(columns)), make([]func(*Card) error, len(columns))
	for i, column := range columns {
		targets[i], assigns[i] = column.scanner()
	}
	c := new(Card)
	rows, _ := q.Query(ctx, selectSQL+clause, args...) // The rows carry the error.
	_, err := pgx.ForEachRow(rows, targets, func() error {
		*c = Card{}
		for _, assign := range assigns {
			if err := assign(c); err != nil {
				return fmt.Errorf("card %s: %w", c.ICCID, err)
			}
		}
		return visit(c)
	})
	return err
}

// blank is what the table's defaults make of a row.
var blank = &Card{}

// changedColumns gives the ICCID and the columns in which any card has changed, as SQL for a table and its arguments.
func changedColumns(cards []tracked) (changed []column, table string, args []any) {
	after := make([]*Card, len(cards))
	for i, t := range cards {
		after[i] = t.after
	}
	for i, c := range columns {
		if i == 0 || slices.ContainsFunc(cards, func(t tracked) bool { return !c.same(t.before, t.after) }) {
			changed, args = append(changed, c), append(args, c.array(after))
		}
	}
	return changed, "SELECT " + list(changed, func(i int, c column) string {
		return fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, c.sqlType, c.name)
	}), args
}

const uniqueViolation = "23505"

// insertRows fails with errRaced if another transaction has added one of the cards.
func insertRows(ctx context.Context, q db.Querier, cards []tracked) error {
	if len(cards) == 0 {
		return nil
	}
	changed, table, args := changedColumns(cards)
	_, err := q.Exec(ctx, "INSERT INTO tb_iot_card ("+list(changed, func(_ int, c column) string { return c.name })+") "+table, args...)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == uniqueViolation {
		return errRaced
	}
	return err
}

func updateRows(ctx context.Context, q db.Querier, cards []tracked) error {
	changed, table, args := changedColumns(cards)
	if len(changed) == 1 {
		return nil
	}
	assignments := list(changed[1:], func(_ int, c column) string { return c.name + " = new." + c.name })
	_, err := q.Exec(ctx, "UPDATE tb_iot_card c SET "+assignments+" FROM ("+table+") new WHERE c.iccid = new.iccid", args...)
	return err
}

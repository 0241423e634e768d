package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Table keeps an API resource, each field in the column of its name. JSON
// carries the rows both ways, so no field needs code of its own.
type Table[M proto.Message] struct {
	name, selectSQL, putSQL string
}

// NewTable describes a table. The fields in omit are not columns.
func NewTable[M proto.Message](name, key string, omit ...string) Table[M] {
	var (
		message          M
		columns, updates []string
	)
	fields := message.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if field := string(fields.Get(i).Name()); !slices.Contains(omit, field) {
			column := pgx.Identifier{field}.Sanitize()
			columns, updates = append(columns, column), append(updates, column+" = excluded."+column)
		}
	}
	list := strings.Join(columns, ", ")
	return Table[M]{
		name:      name,
		selectSQL: fmt.Sprintf("SELECT (SELECT to_json(r) FROM (SELECT %s) r) FROM %s ", list, name),
		putSQL: fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM json_populate_recordset(NULL::%[1]s, $1) ON CONFLICT (%[3]s) DO UPDATE SET %[4]s",
			name, list, key, strings.Join(updates, ", ")),
	}
}

// Select gives the rows that a clause, from WHERE on, picks.
func (t Table[M]) Select(ctx context.Context, q Querier, clause string, args ...any) ([]M, error) {
	rows, _ := q.Query(ctx, t.selectSQL+clause, args...) // The rows carry the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (message M, err error) {
		var encoded []byte
		if err := row.Scan(&encoded); err != nil {
			return message, err
		}
		message = message.ProtoReflect().New().Interface().(M)
		// A newer release may have stored an enum value that this one lacks.
		return message, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(encoded, message)
	})
}

// Get gives the first row that a clause picks, or else the error missing.
func (t Table[M]) Get(ctx context.Context, q Querier, missing error, clause string, args ...any) (message M, err error) {
	rows, err := t.Select(ctx, q, clause, args...)
	switch {
	case err != nil:
		return message, err
	case len(rows) == 0:
		return message, missing
	}
	return rows[0], nil
}

// Put inserts rows, or replaces those with their keys.
func (t Table[M]) Put(ctx context.Context, q Querier, rows ...M) (err error) {
	if len(rows) == 0 {
		return nil
	}
	encoded := []byte{'['}
	for _, row := range rows {
		if encoded, err = (protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}).MarshalAppend(encoded, row); err != nil {
			return err
		}
		encoded = append(encoded, ',')
	}
	encoded[len(encoded)-1] = ']'
	_, err = q.Exec(ctx, t.putSQL, encoded)
	return err
}

// NextIDs takes numbers from the table's id sequence.
func (t Table[M]) NextIDs(ctx context.Context, q Querier, n int) ([]int64, error) {
	return Column[int64](ctx, q, "SELECT nextval(pg_get_serial_sequence($1, 'id')) FROM generate_series(1, $2)", t.name, n)
}

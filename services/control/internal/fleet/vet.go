package fleet

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Verdict is what Tx.Upsert would answer.
type Verdict struct {
	Created bool
	Fault   *FieldError
}

// Vet judges upserts of different cards as Tx.Upsert would now. It locks and changes nothing.
func (s *Store) Vet(ctx context.Context, upserts []*Upsert) ([]Verdict, error) {
	snapshot, err := s.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	var (
		iccids         = make([]string, len(upserts))
		homes          = make(map[string]string, len(upserts))
		iccid, account string
	)
	for i, u := range upserts {
		iccids[i] = u.ICCID
	}
	rows, _ := s.Pool.Query(ctx, "SELECT iccid, account FROM tb_iot_card WHERE iccid = ANY($1)", iccids)
	if _, err := pgx.ForEachRow(rows, []any{&iccid, &account}, func() error {
		homes[iccid] = account
		return nil
	}); err != nil {
		return nil, err
	}
	tx, verdicts := &Tx{Now: time.Now(), Catalog: snapshot}, make([]Verdict, len(upserts))
	for i, u := range upserts {
		var c *Card
		if home, known := homes[u.ICCID]; known {
			c = &Card{Account: home}
		}
		verdicts[i] = Verdict{Created: c == nil, Fault: tx.checkUpsert(u, c)}
		// No reading could replace such a value until its time came.
		if u.Known.UsageAsOf.After(tx.Now.Add(clockSkew)) {
			verdicts[i].Fault = &FieldError{"usage_as_of", "is in the future"}
		}
	}
	return verdicts, nil
}

package imports

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// An accepted import's record moves in the transactions that store its cards, so each is stored once.
type accepted struct {
	terms
	Done             bool
	StoredThrough    string
	Created, Updated int32
	Faults           faults
}

var errOvertaken = errors.New("another replica has stored this chunk")

// finish stores what is left of an accepted import. Several replicas may do so at once.
func (im *Importer) finish(ctx context.Context, id int64, progress func(stored int32) error) (*accepted, error) {
	for {
		a := &accepted{}
		err := im.inTurn(ctx, func() error {
			err := im.store.Pool.QueryRow(ctx, "SELECT account, allow_move, state <> 'accepted', stored_through, created, updated, faults FROM tb_card_import WHERE id = $1", id).
				Scan(&a.Account, &a.AllowMove, &a.Done, &a.StoredThrough, &a.Created, &a.Updated, &a.Faults)
			if err != nil || a.Done {
				return err
			}
			return im.storeChunk(ctx, id, *a)
		})
		if err != nil && !errors.Is(err, errOvertaken) || a.Done {
			return a, err
		}
		if err := progress(a.Created + a.Updated); err != nil {
			return nil, err
		}
	}
}

func (im *Importer) storeChunk(ctx context.Context, id int64, before accepted) error {
	rows, err := im.rowsAfter(ctx, id, before.StoredThrough, math.MaxInt32)
	if err != nil {
		return err
	}
	var (
		scope          fleet.Scope
		upserts        = make([]*fleet.Upsert, len(rows))
		through, state = before.StoredThrough, "accepted"
	)
	for i, row := range rows {
		if upserts[i], err = before.upsert(row); err != nil {
			return err
		}
		scope.ICCIDs, through = append(scope.ICCIDs, row.ICCID), row.ICCID
		if account := upserts[i].Account; account != "" && !slices.Contains(scope.Accounts, account) {
			scope.Accounts = append(scope.Accounts, account)
		}
	}
	if len(rows) < fleet.ChunkCards {
		state = "stored"
	}
	return im.store.Write(ctx, scope, func(tx *fleet.Tx) error {
		after := before
		after.Faults.First = slices.Clone(before.Faults.First)
		for i, u := range upserts {
			switch created, bad := tx.Upsert(u); {
			case bad != nil: // Its account was deleted, or the card moved, since the file was judged.
				after.Faults.add(rows[i].Number, bad.Error())
			case created:
				after.Created++
			default:
				after.Updated++
			}
		}
		tag, err := tx.Exec(ctx, `UPDATE tb_card_import SET stored_through = $3, state = $4, created = $5, updated = $6, faults = $7, touched_at = clock_timestamp()
			WHERE id = $1 AND stored_through = $2 AND state = 'accepted'`, id, before.StoredThrough, through, state, after.Created, after.Updated, after.Faults)
		if err == nil && tag.RowsAffected() == 0 {
			return errOvertaken
		}
		return err
	})
}

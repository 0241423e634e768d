// Package imports brings card files into the fleet, in constant memory. A file is
// staged in PostgreSQL, judged whole, and only then accepted and stored, a chunk
// at a time. Any replica finishes an accepted import that has lost its caller.
package imports

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/services/control/internal/db"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

const (
	// An accepted import that has not moved for this long is any replica's to finish.
	orphanedAfter = 3 * time.Second
	// Any other is given up after this long.
	abandonedAfter = 10 * time.Minute
)

var (
	errAbandoned = status.Errorf(codes.Aborted, "the upload stood still for %v, and was given up: nothing was imported", abandonedAfter)
	errDetached  = status.Error(codes.Unavailable, "the file was accepted, and its import goes on in the background")
)

// Importer runs imports.
type Importer struct {
	store *fleet.Store
	// turns keeps all imports together to a part of the connection pool.
	turns *semaphore.Weighted
}

// New makes an Importer.
func New(store *fleet.Store) *Importer {
	return &Importer{store: store, turns: semaphore.NewWeighted(int64(max(store.Pool.Config().MaxConns/4, 1)))}
}

// inTurn runs a step that uses the database. It must not wait for a caller.
func (im *Importer) inTurn(ctx context.Context, step func() error) error {
	if err := im.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer im.turns.Release(1)
	return step()
}

// An upload is an import that has yet to be accepted.
type upload struct {
	*Importer
	terms
	// id is zero until the first rows are staged.
	id               int64
	faults           faults
	created, updated int32
}

// Import reads a file to its end and, if it passes, stores it.
func (im *Importer) Import(ctx context.Context, options *pb.ImportOptions, file io.Reader, progress func(stored, total int32) error) (*pb.ImportResult, error) {
	reading, err := im.FileOptions(ctx, options)
	if err != nil {
		return nil, err
	}
	u := &upload{Importer: im, terms: terms{options.GetAccount(), options.GetAllowMove()}}
	defer u.leave(ctx)
	var preview cardfile.Preview
	if err := u.stage(ctx, preview.Read(file, reading)); err != nil {
		return nil, err
	}
	if err := u.judge(ctx); err != nil {
		return nil, err
	}
	switch {
	case options.GetDryRun():
		result := u.result(false)
		result.Preview = previewProto(&preview)
		return result, nil
	case u.faults.Count > 0 && !options.GetSkipBadRows():
		u.created, u.updated = 0, 0
		return u.result(false), nil
	case u.id == 0:
		return u.result(true), nil
	}
	if err := u.transact(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE tb_card_import SET state = 'accepted' WHERE id = $1", u.id)
		return err
	}); err != nil {
		return nil, err
	}
	total := u.created + u.updated
	done, err := im.finish(ctx, u.id, func(stored int32) error { return progress(stored, total) })
	if err != nil {
		return nil, errDetached // If the cause lasts, FinishOrphans meets it too, and it is logged.
	}
	u.created, u.updated = done.Created, done.Updated
	u.faults.join(done.Faults)
	return u.result(true), nil
}

// FileOptions says how an import's file is read.
func (im *Importer) FileOptions(ctx context.Context, options *pb.ImportOptions) (cardfile.Options, error) {
	reading := cardfile.Options{Encoding: options.GetEncoding(), Columns: options.GetColumns()}
	snapshot, err := im.store.Catalog.Fresh(ctx)
	if err != nil {
		return reading, err
	}
	if err := snapshot.CheckAccount("account", options.GetAccount()); err != nil {
		return reading, err
	}
	calendar, err := policy.NewCalendar(&pb.CarrierAccount{TimeZone: new(options.GetTimeZone())})
	if err != nil {
		field, cause, _ := strings.Cut(err.Error(), ": ")
		return reading, fault.Invalid(field, "%s", cause)
	}
	if reading.Location = calendar.Location; options.GetTimeZone() == "" {
		reading.Locations = map[string]*time.Location{}
		for _, account := range snapshot.Accounts {
			reading.Locations[account.ID] = account.Rules.Location
		}
		reading.Location = cmp.Or(reading.Locations[options.GetAccount()], reading.Location)
	}
	return reading, nil
}

func (u *upload) result(applied bool) *pb.ImportResult {
	result := &pb.ImportResult{Created: u.created, Updated: u.updated, BadRows: u.faults.Count, Applied: applied}
	u.faults.trim()
	for _, bad := range u.faults.First {
		result.Errors = append(result.Errors, &pb.ImportResult_RowError{Row: int32(bad.Row), Message: bad.Message})
	}
	return result
}

// leave hands the staged rows to Clear, unless they are still to be stored.
func (u *upload) leave(ctx context.Context) {
	if u.id == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	_, _ = u.store.Pool.Exec(ctx, "UPDATE tb_card_import SET state = 'over' WHERE id = $1 AND state <> 'accepted'", u.id) // Otherwise it counts as abandoned.
}

// FinishOrphans stores the rest of the accepted imports that nobody is working on.
func (im *Importer) FinishOrphans(ctx context.Context) error {
	ids, err := db.Column[int64](ctx, im.store.Pool, "SELECT id FROM tb_card_import WHERE state = 'accepted' AND touched_at < now() - $1::interval ORDER BY id", orphanedAfter)
	for _, id := range ids {
		if _, failure := im.finish(ctx, id, func(int32) error { return nil }); !errors.Is(failure, pgx.ErrNoRows) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Clear deletes the imports that are over or abandoned, with their staged rows.
func (im *Importer) Clear(ctx context.Context) error {
	_, err := im.store.Pool.Exec(ctx, `WITH gone AS (
		DELETE FROM tb_card_import WHERE id IN (
			SELECT id FROM tb_card_import WHERE state = 'over' OR state <> 'accepted' AND touched_at < now() - $1::interval FOR UPDATE SKIP LOCKED
		) RETURNING id
	) DELETE FROM tb_card_import_row WHERE EXISTS (SELECT FROM gone) AND import_id = ANY(ARRAY(SELECT id FROM gone))`, abandonedAfter)
	return err
}

func previewProto(preview *cardfile.Preview) *pb.FilePreview {
	out, width := &pb.FilePreview{}, len(preview.Header)
	for _, row := range preview.Rows {
		out.Rows, width = append(out.Rows, &pb.FilePreview_Row{Row: int32(row.Number), Cells: row.Cells}), max(width, len(row.Cells))
	}
	for i := range width {
		out.Columns = append(out.Columns, &pb.FilePreview_Column{Field: preview.Fields[i]})
	}
	for i, header := range preview.Header {
		out.Columns[i].Header = header
	}
	return out
}

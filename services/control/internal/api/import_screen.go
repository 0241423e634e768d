package api

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/services/control/internal/access"
	"github.com/simpoll/simpoll/services/control/internal/fault"
	"github.com/simpoll/simpoll/services/control/internal/fleet"
)

// screened passes on a limited caller's file, but fails before its end if a row reaches into another account.
// The importer accepts no file before its end, and once accepted a file has no caller.
func (a *API) screened(ctx context.Context, options *pb.ImportOptions, file io.Reader) (io.ReadCloser, error) {
	if !access.ScopeOf(ctx).Limited() {
		return io.NopCloser(file), nil
	}
	// Without it, a card that another account adds in the meantime stays there.
	if options.GetAllowMove() {
		return nil, fault.Invalid("allow_move", "a token that is limited to accounts moves cards with batchUpsert, not with a file")
	}
	reading, err := a.Importer.FileOptions(ctx, options)
	if err != nil {
		return nil, err
	}
	out, in := io.Pipe()
	go func() { in.CloseWithError(a.screen(ctx, cardfile.Read(io.TeeReader(file, in), reading))) }()
	return out, nil
}

func (a *API) screen(ctx context.Context, rows iter.Seq2[cardfile.Row, error]) error {
	numbers := map[string]int{}
	check := func() error {
		defer clear(numbers)
		others, err := a.othersCards(ctx, slices.Collect(maps.Keys(numbers))...)
		if len(others) > 0 {
			return fault.Invalid("", "row %d: %s %s, so nothing was imported", numbers[others[0]], others[0], notYours)
		}
		return err
	}
	for row, err := range rows {
		if _, bad := errors.AsType[*cardfile.RowError](err); bad {
			continue // The importer refuses it too.
		}
		if err != nil {
			return err
		}
		if row.Account != "" && !access.ScopeOf(ctx).Has(row.Account) {
			return fault.Invalid("", "row %d: the token is not for account %.48q, so nothing was imported", row.Number, row.Account)
		}
		if numbers[row.ICCID] = row.Number; len(numbers) == fleet.ChunkCards {
			if err := check(); err != nil {
				return err
			}
		}
	}
	return check()
}

package api

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

const (
	exportPage = 1000
	pieceBytes = 256 << 10
)

type pieceStream = grpc.ServerStreamingServer[pb.FilePiece]

func (a *API) ExportCards(request *pb.ExportCardsRequest, stream pieceStream) error {
	filter := cmp.Or(request.GetFilter(), &pb.ListCardsRequest{})
	return a.export(stream, request.GetFormat(), filter, func(ctx context.Context, w io.Writer, format cardfile.Format) error {
		return cardfile.WriteCards(w, format, everyPage(cardRow, func(token string) ([]*pb.Card, string, error) {
			filter.PageSize, filter.PageToken = exportPage, token
			page, err := a.ListCards(ctx, filter)
			return page.GetCards(), page.GetNextPageToken(), err
		}))
	})
}

func (a *API) ExportAlerts(request *pb.ExportAlertsRequest, stream pieceStream) error {
	filter := cmp.Or(request.GetFilter(), &pb.ListAlertsRequest{})
	return a.export(stream, request.GetFormat(), filter, func(ctx context.Context, w io.Writer, format cardfile.Format) error {
		return cardfile.WriteTable(w, format, alertHeader, everyPage(alertRow, func(token string) ([]*pb.Alert, string, error) {
			filter.PageSize, filter.PageToken = exportPage, token
			page, err := a.ListAlerts(ctx, filter)
			return page.GetAlerts(), page.GetNextPageToken(), err
		}))
	})
}

func (a *API) export(stream pieceStream, format string, filter pageRequest, write func(context.Context, io.Writer, cardfile.Format) error) error {
	if filter.GetPageSize() != 0 || filter.GetPageToken() != "" {
		return fault.Invalid("filter", "an export is whole, and takes no page_size or page_token")
	}
	ctx, done := a.whileServing(stream.Context())
	defer done()
	file := bufio.NewWriterSize(outgoingFile{stream}, pieceBytes)
	if err := write(ctx, file, cmp.Or(cardfile.Format(format), cardfile.CSV)); err != nil {
		return fileError(ctx, err)
	}
	return file.Flush()
}

type outgoingFile struct{ stream pieceStream }

func (f outgoingFile) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := f.stream.Send(&pb.FilePiece{Data: slices.Clone(piece)}); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// everyPage walks a list. It holds no connection between pages, however slow the reader.
func everyPage[T, Row any](row func(T) Row, list func(token string) ([]T, string, error)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for token := ""; ; {
			items, next, err := list(token)
			if err != nil {
				var none Row
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(row(item), nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
	}
}

func cardRow(c *pb.Card) cardfile.Row {
	row := cardfile.Row{
		ICCID: c.GetIccid(), Account: c.GetAccount(), MSISDN: c.GetMsisdn(), Category: c.GetCategory(),
		PollingEnabled: new(c.GetPollingEnabled()), UsageLimit: optionalBytes(c.UsageLimitBytes),
		CheckedAt: [card.NumChecks]time.Time{
			card.CheckStatus: card.TimeFromProto(c.GetStatusReadAt()), card.CheckUsage: card.TimeFromProto(c.GetUsageReadAt()),
			card.CheckRealname: card.TimeFromProto(c.GetRealnameReadAt()), card.CheckPackage: card.TimeFromProto(c.GetPackageReadAt()),
		},
	}
	row.Values.SetStatus(card.Status(c.GetStatus()))
	if c.UsedBytes != nil {
		row.Values.SetUsage(c.GetUsedBytes())
		row.Values.UsageAsOf = card.TimeFromProto(c.GetUsageAsOf())
	}
	if c.Realname != nil {
		row.Values.SetRealname(c.GetRealname())
	}
	if p := c.GetPackage(); p != nil {
		row.Values.SetPackage(card.Package{
			Name: p.GetName(), Total: optionalBytes(p.TotalBytes), Remaining: optionalBytes(p.RemainingBytes), ExpiresAt: card.TimeFromProto(p.GetExpiresAt()),
		})
		if row.Values.Package == (card.Package{}) {
			row.CheckedAt[card.CheckPackage] = time.Time{} // No cell can say "no package", so an import must have it read again.
		}
	}
	return row
}

func optionalBytes(n *int64) card.Bytes {
	if n == nil {
		return card.Bytes{}
	}
	return card.KnownBytes(*n)
}

var alertHeader = []string{
	"id", "kind", "account", "iccid", "check", "state", "consecutive_failures", "last_error", "note", "opened_at", "handled_at", "recovered_at",
}

func alertRow(alert *pb.Alert) []any {
	var check any
	if alert.GetCheck() != pb.CheckType_CHECK_TYPE_UNSPECIFIED {
		check = card.CheckFromProto(alert.GetCheck())
	}
	return []any{
		alert.GetId(), strings.ToLower(strings.TrimPrefix(alert.GetKind().String(), "ALERT_KIND_")), alert.GetAccount(), alert.GetIccid(), check,
		strings.ToLower(strings.TrimPrefix(alert.GetState().String(), "ALERT_STATE_")), alert.GetConsecutiveFailures(), alert.GetLastError(), alert.GetNote(),
		card.TimeFromProto(alert.GetOpenedAt()), card.TimeFromProto(alert.GetHandledAt()), card.TimeFromProto(alert.GetRecoveredAt()),
	}
}

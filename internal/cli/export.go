package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

type pieceStream = grpc.ServerStreamingClient[pb.FilePiece]

func (a *app) exportCardsCommand() *cobra.Command {
	filter := &pb.ListCardsRequest{}
	return a.exportCommand("Write cards to a CSV or xlsx file that imports back", filter, cardFilters, func(ctx context.Context, format string) (pieceStream, error) {
		return a.transfer.ExportCards(ctx, &pb.ExportCardsRequest{Format: format, Filter: filter})
	})
}

func (a *app) exportAlertsCommand() *cobra.Command {
	filter := &pb.ListAlertsRequest{}
	return a.exportCommand("Write alerts to a CSV or xlsx file", filter, alertFilters, func(ctx context.Context, format string) (pieceStream, error) {
		return a.transfer.ExportAlerts(ctx, &pb.ExportAlertsRequest{Format: format, Filter: filter})
	})
}

func (a *app) exportCommand(short string, filter proto.Message, flags help, start func(ctx context.Context, format string) (pieceStream, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use: "export FILE", Short: short, Long: short + ". FILE is - for standard output.", Args: cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	format := cmd.Flags().String("format", "", "csv or xlsx; by default xlsx if FILE ends so")
	a.bind(cmd, filter, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := args[0]
		if *format == "" && strings.EqualFold(filepath.Ext(path), ".xlsx") {
			*format = "xlsx"
		}
		download := func(to io.Writer) error {
			stream, err := start(cmd.Context(), *format)
			if err != nil {
				return err
			}
			return copyPieces(to, stream)
		}
		if path == "-" {
			return download(a.stdout)
		}
		if err := writeWhole(path, download); err != nil {
			return err
		}
		return a.result(map[string]string{"file": path}, func() { a.say("Wrote %s.", path) })
	}
	return cmd
}

func copyPieces(to io.Writer, stream pieceStream) error {
	for {
		piece, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = to.Write(piece.GetData())
		}
		if err != nil {
			return err
		}
	}
}

// writeWhole leaves path as it was unless write succeeds.
func writeWhole(path string, write func(io.Writer) error) error {
	if existing, err := os.Lstat(path); err == nil && !existing.Mode().IsRegular() {
		return fail(exitUsage, "%s is not a plain file: give - to write to standard output", path)
	}
	part, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fail(exitUsage, "cannot write %s: %v", path, errors.Unwrap(err))
	}
	defer os.Remove(part.Name())
	if err := cmp.Or(write(part), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

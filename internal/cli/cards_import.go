package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

const (
	pieceBytes = 256 << 10
	// shownRowErrors keeps a hopeless file from filling the screen. --json gives more.
	shownRowErrors = 20
)

func (a *app) importCommand() *cobra.Command {
	options := &pb.ImportOptions{}
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add and change cards from a CSV, TSV or xlsx file, or a list of ICCIDs",
		Long: `Add and change cards from a CSV, TSV or xlsx file, or a list of ICCIDs. FILE is - for
standard input. A file with bad rows changes nothing, and importing twice is harmless.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.importFile(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			if err := a.result(result, func() { a.showImport(result, options) }); err != nil {
				return err
			}
			if result.GetBadRows() > 0 && !options.GetSkipBadRows() {
				return fail(exitRefused, "nothing was imported: fix %s, or give --skip-bad-rows", count(result.GetBadRows(), "bad row"))
			}
			return nil
		},
	}
	a.bind(cmd, options, help{
		"account":       "for rows that name none; needed unless there is only one account",
		"encoding":      "for text that is not Unicode, such as gbk",
		"columns":       "map a header to a field, such as 'SIM no=iccid'; repeat it for more",
		"skip_bad_rows": "import the good rows of a file that has bad ones",
		"dry_run":       "report what would happen, and change nothing",
		"time_zone":     "IANA name, for times that name no zone; by default the named account's, or else UTC",
		"allow_move":    "let cards change account",
	})
	return cmd
}

func (a *app) importFile(ctx context.Context, path string, options *pb.ImportOptions) (*pb.ImportResult, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if options.GetAccount() == "" {
		if options.Account, err = a.onlyAccount(ctx); err != nil {
			return nil, err
		}
	}
	// Cancelling tells control that a file which could not be read to its end is not whole.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := a.transfer.ImportCards(ctx)
	if err != nil {
		return nil, err
	}
	// A send fails with EOF when control has ended the call, and Recv then says why.
	if err := a.upload(stream, options, file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	bar := a.progress("Storing", -1)
	defer bar.Clear() //nolint:errcheck // A bar is no result.
	for {
		reply, err := stream.Recv()
		if err != nil || reply.GetResult() != nil {
			return reply.GetResult(), err
		}
		advance(bar, int64(reply.GetProgress().GetStored()), int64(reply.GetProgress().GetTotal()))
	}
}

func (a *app) upload(stream pb.TransferService_ImportCardsClient, options *pb.ImportOptions, file io.Reader) error {
	bar := a.progress("Reading", sizeOf(file), progressbar.OptionShowBytes(true))
	defer bar.Clear() //nolint:errcheck // A bar is no result.
	if err := stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Options{Options: options}}); err != nil {
		return err
	}
	for {
		piece, err := io.ReadAll(io.LimitReader(file, pieceBytes))
		if err != nil {
			return err
		}
		if len(piece) == 0 {
			return stream.CloseSend()
		}
		if err := stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Data{Data: piece}}); err != nil {
			return err
		}
		_ = bar.Add(len(piece))
	}
}

// sizeOf is -1 if the size is not known beforehand.
func sizeOf(r io.Reader) int64 {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			return info.Size()
		}
	}
	return -1
}

func (a *app) showImport(result *pb.ImportResult, options *pb.ImportOptions) {
	if preview := result.GetPreview(); len(preview.GetColumns()) > 0 {
		a.showColumns(preview)
		a.say("")
	}
	if rows := result.GetErrors(); len(rows) > 0 {
		rows = rows[:min(len(rows), shownRowErrors)]
		a.table(tabulate(rows, "row", "message"))
		if more := int(result.GetBadRows()) - len(rows); more > 0 {
			a.say("... and %d more; --json lists up to 1,000.", more)
		}
	}
	created, skipped := count(result.GetCreated(), "card"), count(result.GetBadRows(), "bad row")
	switch {
	case result.GetApplied():
		a.say("Created %s, updated %d, skipped %s.", created, result.GetUpdated(), skipped)
	case options.GetDryRun():
		a.say("Dry run: would create %s and update %d; found %s.", created, result.GetUpdated(), skipped)
	}
}

// showColumns shows how a file was understood, so that a wrong encoding or header is seen before it is imported.
func (a *app) showColumns(preview *pb.FilePreview) {
	var cells []string
	if top := preview.GetRows(); len(top) > 0 {
		cells = top[0].GetCells()
	}
	rows := [][]string{{"COLUMN", "READ AS", "FIRST VALUE"}}
	for i, column := range preview.GetColumns() {
		row := []string{cmp.Or(column.GetHeader(), absent), cmp.Or(column.GetField(), "(ignored)")}
		if i < len(cells) {
			row = append(row, cells[i])
		}
		rows = append(rows, row)
	}
	a.table(rows)
}

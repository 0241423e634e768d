package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/cardfile"
)

// selection is the cards that a command acts on: its arguments, a file's, or a filter's.
type selection struct {
	iccids []string
	// filter is nil unless it picks the cards.
	filter   *pb.CardFilter
	fromFile bool
}

// bindSelection gives a command the ways to pick cards. The selection is filled before the command runs.
func (a *app) bindSelection(cmd *cobra.Command, offerAll bool) *selection {
	filter := &pb.CardFilter{}
	a.bind(cmd, filter, help{"account": "pick this account's cards", "status": "pick the cards with this status", "category": "pick this category's cards"})
	path := cmd.Flags().String("file", "", "pick the cards in a `file`, as 'cards import' reads it, or - for standard input")
	cobra.CheckErr(cmd.MarkFlagFilename("file"))
	encoding := cmd.Flags().String("encoding", "", "the file's, if it is not Unicode, such as gbk")
	var all bool
	if offerAll {
		cmd.Flags().BoolVar(&all, "all", false, "pick every card")
	}
	s := &selection{}
	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) {
		// An unset shell variable must not widen a filter.
		for field := range fieldsOf(filter) {
			if cmd.Flags().Changed(flagName(field)) && !filter.ProtoReflect().Has(field) {
				return fmt.Errorf("--%s picks nothing in particular: give it a value, or leave it out", flagName(field))
			}
		}
		switch filtered := all || proto.Size(filter) > 0; {
		case len(args) > 0 && *path == "" && !filtered:
			s.iccids, err = parseICCIDs(args)
		case len(args) == 0 && *path != "" && !filtered:
			s.fromFile = true
			s.iccids, err = a.readICCIDs(*path, *encoding)
		case len(args) == 0 && *path == "" && filtered:
			s.filter = filter
		default:
			err = errors.New("pick the cards in one way: by ICCID, by --file, or by --account, --status and --category")
		}
		return err
	}
	return s
}

func parseICCIDs(texts []string) (iccids []string, err error) {
	iccids = make([]string, len(texts))
	for i, text := range texts {
		if iccids[i], err = card.ParseICCID(text); err != nil {
			return nil, err
		}
	}
	return iccids, nil
}

func (a *app) readICCIDs(path, encoding string) (iccids []string, err error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The zone only lets a file's times be read. They are not used.
	for row, err := range cardfile.Read(file, cardfile.Options{Encoding: encoding, Location: time.UTC}) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		iccids = append(iccids, row.ICCID)
	}
	if len(iccids) == 0 {
		return nil, fmt.Errorf("%s holds no card", path)
	}
	return iccids, nil
}

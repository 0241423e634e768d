package api

import (
	"cmp"
	"context"
	"errors"
	"io"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

var errOptionsFirst = fault.Invalid("options", "must be the first message, and only that")

func (a *API) ImportCards(stream pb.TransferService_ImportCardsServer) error {
	ctx, done := a.whileServing(stream.Context())
	defer done()
	first, err := stream.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if first.GetOptions() == nil {
		return errOptionsFirst
	}
	file, err := a.screened(ctx, first.GetOptions(), &incomingFile{stream: stream})
	if err != nil {
		return err
	}
	defer file.Close()
	result, err := a.Importer.Import(ctx, first.GetOptions(), file, func(stored, total int32) error {
		progress := &pb.ImportCardsResponse_Progress{Stored: stored, Total: total}
		return stream.Send(&pb.ImportCardsResponse{Part: &pb.ImportCardsResponse_Progress_{Progress: progress}})
	})
	if err != nil {
		return fileError(ctx, err)
	}
	return stream.Send(&pb.ImportCardsResponse{Part: &pb.ImportCardsResponse_Result{Result: result}})
}

// fileError is what a caller is told of a failed import or export.
func fileError(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*cardfile.FileError](err); ok {
		return fault.Invalid("", "%s", refusal.Message)
	}
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

// An incomingFile ends with io.EOF only if its sender said that it was whole.
type incomingFile struct {
	stream pb.TransferService_ImportCardsServer
	piece  []byte
	err    error
}

func (f *incomingFile) Read(into []byte) (int, error) {
	for len(f.piece) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		var message *pb.ImportCardsRequest
		if message, f.err = f.stream.Recv(); message.GetOptions() != nil {
			f.err = errOptionsFirst
		}
		f.piece = message.GetData()
	}
	n := copy(into, f.piece)
	f.piece = f.piece[n:]
	return n, nil
}

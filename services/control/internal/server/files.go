package server

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/cardfile"
	"github.com/simpoll/simpoll/services/control/internal/fault"
)

const importPath = "/v1/iot-cards:import"

// files serves the calls whose bodies are files, which the gateway cannot map by itself.
type files struct {
	mux    *runtime.ServeMux
	client pb.TransferServiceClient
}

type fileHandler func(ctx context.Context, w http.ResponseWriter, r *http.Request, query url.Values) error

func registerFileHandlers(_ context.Context, mux *runtime.ServeMux, conn *grpc.ClientConn) error {
	f := files{mux, pb.NewTransferServiceClient(conn)}
	return errors.Join(
		f.route(http.MethodPost, importPath, f.importCards),
		f.route(http.MethodGet, "/v1/iot-cards:export", f.exportCards),
		f.route(http.MethodGet, "/v1/polling-failure-alerts:export", f.exportAlerts),
	)
}

func (f files) route(method, path string, handle fileHandler) error {
	serve := func(w http.ResponseWriter, r *http.Request) error {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return fault.Invalid("", "%v", err)
		}
		ctx, err := runtime.AnnotateContext(r.Context(), f.mux, r, path)
		if err != nil {
			return err
		}
		// Cancelling tells the server that a file which was cut short is not whole.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return handle(ctx, w, r, query)
	}
	return f.mux.HandlePath(method, path, func(w http.ResponseWriter, r *http.Request, _ map[string]string) {
		if err := serve(w, r); err != nil {
			runtime.HTTPError(r.Context(), f.mux, restJSON, w, r, err)
		}
	})
}

func parseQuery(message proto.Message, query url.Values) error {
	if err := (strictQuery{}).Parse(message, query, utilities.NewDoubleArray(nil)); err != nil {
		return fault.Invalid("", "%v", err)
	}
	return nil
}

func (f files) importCards(ctx context.Context, w http.ResponseWriter, r *http.Request, query url.Values) error {
	options := &pb.ImportOptions{Columns: map[string]string{}}
	for key := range query {
		// The gateway's own parser would lose a header that has brackets, such as "usage [MB]".
		if header, ok := strings.CutPrefix(key, "columns["); ok && strings.HasSuffix(header, "]") {
			options.Columns[strings.TrimSuffix(header, "]")] = query.Get(key)
			delete(query, key)
		}
	}
	if err := parseQuery(options, query); err != nil {
		return err
	}
	file := bufio.NewReader(r.Body)
	if err := cardfile.CheckSize(file, r.ContentLength); err != nil {
		return tooLarge(err.Error())
	}
	result, err := f.upload(ctx, options, file)
	if status.Code(err) == codes.InvalidArgument {
		// Many clients read no reply until they have sent it all.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.Copy(io.Discard, file)
	}
	if err == nil {
		runtime.ForwardResponseMessage(ctx, f.mux, restJSON, w, r, result)
	}
	return err
}

func (f files) upload(ctx context.Context, options *pb.ImportOptions, file io.Reader) (*pb.ImportResult, error) {
	stream, err := f.client.ImportCards(ctx)
	if err != nil {
		return nil, err
	}
	// A send fails when the server has ended the call, and Recv then says why.
	sendErr := stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Options{Options: options}})
	for buffer := make([]byte, 64<<10); sendErr == nil; {
		n, err := file.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fault.Invalid("", "the file did not arrive whole, so nothing was imported: %v", err)
		}
		sendErr = stream.Send(&pb.ImportCardsRequest{Part: &pb.ImportCardsRequest_Data{Data: slices.Clone(buffer[:n])}})
		if err != nil {
			sendErr = cmp.Or(stream.CloseSend(), io.EOF)
		}
	}
	for {
		if reply, err := stream.Recv(); err != nil || reply.GetResult() != nil {
			return reply.GetResult(), err
		}
	}
}

func (f files) exportCards(ctx context.Context, w http.ResponseWriter, _ *http.Request, query url.Values) error {
	filter := &pb.ListCardsRequest{}
	return download(w, "cards", query, filter, func(format string) (pieceStream, error) {
		return f.client.ExportCards(ctx, &pb.ExportCardsRequest{Format: format, Filter: filter})
	})
}

func (f files) exportAlerts(ctx context.Context, w http.ResponseWriter, _ *http.Request, query url.Values) error {
	filter := &pb.ListAlertsRequest{}
	return download(w, "alerts", query, filter, func(format string) (pieceStream, error) {
		return f.client.ExportAlerts(ctx, &pb.ExportAlertsRequest{Format: format, Filter: filter})
	})
}

type pieceStream = grpc.ServerStreamingClient[pb.FilePiece]

func download(w http.ResponseWriter, name string, query url.Values, filter proto.Message, start func(format string) (pieceStream, error)) error {
	format := cmp.Or(query.Get("format"), string(cardfile.CSV))
	query.Del("format")
	if err := parseQuery(filter, query); err != nil {
		return err
	}
	stream, err := start(format)
	if err != nil {
		return err
	}
	piece, err := stream.Recv()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", cardfile.Format(format).ContentType())
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, name, format))
	for err == nil {
		if _, err = w.Write(piece.GetData()); err == nil {
			piece, err = stream.Recv()
		}
	}
	if !errors.Is(err, io.EOF) {
		panic(http.ErrAbortHandler) // It is too late for a status, and only a broken connection says that the file is not whole.
	}
	return nil
}

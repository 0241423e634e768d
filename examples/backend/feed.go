package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// cursorFile keeps a reader's place. A crash just before a save repeats a page
// of events. To handle each exactly once, save the cursor in the database
// transaction that handles it.
type cursorFile string

func (f cursorFile) save(cursor string) error {
	draft := string(f) + ".new"
	if err := os.WriteFile(draft, []byte(cursor), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, string(f))
}

// feed is the events after a cursor.
type feed struct {
	events pb.EventServiceClient
	file   cursorFile
	after  string
}

// openFeed goes on from the saved cursor, or starts now if there is none.
func openFeed(ctx context.Context, events pb.EventServiceClient, file cursorFile) (*feed, error) {
	saved, err := os.ReadFile(string(file))
	if !errors.Is(err, fs.ErrNotExist) {
		return &feed{events, file, string(saved)}, err
	}
	now, err := events.ListEvents(ctx, &pb.ListEventsRequest{After: "now"})
	if err != nil {
		return nil, err
	}
	return &feed{events, file, now.GetNextAfter()}, file.save(now.GetNextAfter())
}

// follow handles events until ctx ends, and reconnects when control goes away.
// OUT_OF_RANGE and FAILED_PRECONDITION mean that the cursor is void: a backend
// then reads the cards afresh, and starts again from now.
func (f *feed) follow(ctx context.Context, handle func(*pb.Event) error) error {
	for {
		err := f.watch(ctx, handle)
		if ctx.Err() == nil && status.Code(err) != codes.Unavailable && !errors.Is(err, io.EOF) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
}

func (f *feed) watch(ctx context.Context, handle func(*pb.Event) error) error {
	stream, err := f.events.WatchEvents(ctx, &pb.ListEventsRequest{After: f.after})
	if err != nil {
		return err
	}
	for {
		page, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, event := range page.GetEvents() {
			if err := handle(event); err != nil {
				return err
			}
		}
		f.after = page.GetNextAfter()
		if err := f.file.save(f.after); err != nil {
			return err
		}
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/daemon"
)

func (a *app) eventsCommand() *cobra.Command {
	request := &pb.ListEventsRequest{}
	cmd := a.command("events", "List or follow what changed", request, help{
		"after":        "start after this event id, or now; by default at the oldest event, and with --follow now",
		"types":        "only these",
		"account":      "only this account's",
		"iccid":        "only this card's",
		"newest_first": "list the newest instead, up to 1,000; needs --iccid",
	})
	follow := cmd.Flags().BoolP("follow", "f", false, "print events as they happen, and miss none if the connection breaks")
	limit := cmd.Flags().Uint("limit", 100, "the most events; 0 is all")
	cmd.MarkFlagsMutuallyExclusive("follow", "limit")
	cmd.MarkFlagsMutuallyExclusive("follow", "newest-first")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *follow {
			return a.followEvents(cmd.Context(), request)
		}
		return a.listEvents(cmd.Context(), request, int(*limit))
	}
	return cmd
}

func (a *app) listEvents(ctx context.Context, request *pb.ListEventsRequest, limit int) error {
	all := &pb.ListEventsResponse{}
	var full bool
	for more := true; more; {
		request.PageSize = pageSize(limit, len(all.GetEvents()))
		page, err := a.events.ListEvents(ctx, request)
		if err != nil {
			return err
		}
		all.Events, all.NextAfter = append(all.Events, page.GetEvents()...), page.GetNextAfter()
		request.After = page.GetNextAfter()
		full = limit > 0 && len(all.GetEvents()) >= limit
		more = len(page.GetEvents()) == int(request.GetPageSize()) && !full && !request.GetNewestFirst()
	}
	return a.result(all, func() {
		for _, event := range all.GetEvents() {
			a.showEvent(event)
		}
		if full && !request.GetNewestFirst() {
			a.note("Go on with --after %s", all.GetNextAfter())
		}
	})
}

func (a *app) followEvents(ctx context.Context, request *pb.ListEventsRequest) error {
	// "now" becomes a cursor at once, or a reconnection would skip what came between.
	if cmp.Or(request.GetAfter(), "now") == "now" {
		request.After = "now"
		page, err := a.events.ListEvents(ctx, request)
		if err != nil {
			return err
		}
		request.After = page.GetNextAfter()
	}
	request.PageSize = maxPageSize
	a.note("Following events after %s.", request.GetAfter())
	var toldAt *string
	for {
		err := a.streamEvents(ctx, request)
		if ctx.Err() == nil && !outage(err) && !errors.Is(err, io.EOF) {
			return err
		}
		if !daemon.Sleep(ctx, 250*time.Millisecond) {
			return nil
		}
		if toldAt == nil || *toldAt != request.GetAfter() {
			toldAt = new(request.GetAfter())
			a.note("Lost control at %s. Reconnecting, to go on after %s.", a.address, *toldAt)
		}
	}
}

// streamEvents prints events until the stream breaks, and keeps the request's cursor up to date.
func (a *app) streamEvents(ctx context.Context, request *pb.ListEventsRequest) error {
	stream, err := a.events.WatchEvents(ctx, request)
	if err != nil {
		return err
	}
	for {
		page, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, event := range page.GetEvents() {
			if err := a.result(event, func() { a.showEvent(event) }); err != nil {
				return err
			}
		}
		request.After = page.GetNextAfter()
	}
}

// showEvent has fixed widths, because a stream's rows cannot be measured first.
func (a *app) showEvent(event *pb.Event) {
	a.say("%d  %s  %-19s  %-20s  %-12s  %s", event.GetId(), event.GetOccurredAt().AsTime().Local().Format(time.DateTime),
		word(event.GetType()), cmp.Or(event.GetIccid(), absent), event.GetAccount(), eventText(event))
}

func eventText(event *pb.Event) string {
	if command := event.GetCommand(); command != nil && event.GetNew() == nil {
		return joinTexts([]string{word(command.GetAction()) + " " + word(command.GetState()), command.GetError()}, ": ")
	}
	if alert := event.GetAlert(); alert != nil {
		return joinTexts([]string{word(alert.GetKind()), fieldText(alert, "check"), alert.GetLastError()}, ": ")
	}
	text := valuesText(event.GetNew())
	if old := valuesText(event.GetOld()); old != "" {
		text = change(old, text)
	}
	if event.UsageLimitBytes != nil {
		text += " of " + fieldText(event, "usage_limit_bytes")
	}
	if event.GetFirstRead() {
		text += " (first read)"
	}
	if event.GetCorrection() {
		text += " (correction)"
	}
	return text
}

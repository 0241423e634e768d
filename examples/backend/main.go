// Command backend shows how a business system uses simpoll: it asks for a check
// when an order is paid, and follows what changes from a saved cursor.
//
//	export SIMPOLL_CONTROL=127.0.0.1:7700 SIMPOLL_TOKEN=...
//	go run ./examples/backend 89860400000000000011
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/apiclient"
)

func main() {
	cursor := flag.String("cursor", "backend.cursor", "the file that keeps the place in the events")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	address := cmp.Or(os.Getenv("SIMPOLL_CONTROL"), "127.0.0.1:7700")
	err := run(ctx, address, os.Getenv("SIMPOLL_TOKEN"), cursorFile(*cursor), flag.Args(), os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run reports an order as paid, if it has cards, and then prints events until ctx ends.
func run(ctx context.Context, address, token string, cursor cursorFile, order []string, out io.Writer) error {
	security, err := apiclient.TLSFromEnv()
	if err != nil {
		return err
	}
	// With retries, a restart of control fails no request.
	conn, err := apiclient.Dial(address, token, security, apiclient.WithRetries())
	if err != nil {
		return err
	}
	defer conn.Close()

	// Taking a place first means that the order's own events cannot be missed.
	feed, err := openFeed(ctx, pb.NewEventServiceClient(conn), cursor)
	if err != nil {
		return err
	}
	if len(order) > 0 {
		if err := orderPaid(ctx, pb.NewCheckServiceClient(conn), order, out); err != nil {
			return err
		}
	}
	return feed.follow(ctx, func(event *pb.Event) error { return handle(event, out) })
}

// orderPaid needs no throttle and no timer of its own: simpoll merges requests,
// keeps to the carrier's limit, and confirms the check after the scene's delay.
func orderPaid(ctx context.Context, checks pb.CheckServiceClient, iccids []string, out io.Writer) error {
	reply, err := checks.RequestCheck(ctx, &pb.RequestCheckRequest{Scene: "order_paid", Iccids: iccids})
	if err != nil {
		return err
	}
	for _, result := range reply.GetResults() {
		fmt.Fprintf(out, "requested %s: %s\n", result.GetIccid(), result.GetOutcome())
	}
	return nil
}

// handle is where a real backend would bill, or tell a customer.
func handle(event *pb.Event, out io.Writer) (err error) {
	switch values := event.GetNew(); event.GetType() {
	case pb.EventType_EVENT_TYPE_STATUS_CHANGED:
		_, err = fmt.Fprintf(out, "event %d: %s is %s\n", event.GetId(), event.GetIccid(), values.GetStatus())
	case pb.EventType_EVENT_TYPE_USAGE_CHANGED:
		_, err = fmt.Fprintf(out, "event %d: %s has used %d bytes\n", event.GetId(), event.GetIccid(), values.GetUsedBytes())
	default:
	}
	return err
}

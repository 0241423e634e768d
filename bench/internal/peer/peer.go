// Package peer is the poller that a user would write on a job queue. Each peer
// brings the queue; calling the carrier and storing values are the same for all.
package peer

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/tally"
)

// OrderVariable holds a child process's Order, as JSON.
const OrderVariable = "BENCH_ORDER"

// Interval is how soon a card is due again.
const Interval = time.Second

// RequestGap is the mean time between requests.
const RequestGap = 20 * time.Millisecond

// Step is what a child process does.
type Step string

// The steps.
const (
	// Load schedules the fleet, and ends.
	Load Step = "load"
	// Work runs checks until it is signalled.
	Work Step = "work"
	// Request asks for one check of each card, prints when it did, and ends.
	Request Step = "request"
)

// Tuning is a peer's settings.
type Tuning struct {
	Workers int
	// Pause is the time between looks for work.
	Pause time.Duration
}

func (t Tuning) String() string {
	if t.Pause == 0 {
		return fmt.Sprintf("%d workers", t.Workers)
	}
	return fmt.Sprintf("%d workers and a pause of %s", t.Workers, t.Pause)
}

// Order is all that a child process is told.
type Order struct {
	Step Step
	Tuning
	Cards                 int
	RedisURL, PostgresURL string
	// CarrierURL is empty for the in-process carrier, whose values never change.
	CarrierURL, APIKey string
}

// Check checks one card.
type Check func(ctx context.Context, iccid string) error

// Queue is a job system.
type Queue interface {
	// Load makes so many cards due now, and again an Interval after each check.
	Load(ctx context.Context, cards int) error
	// Request has a card checked once.
	Request(ctx context.Context, iccid string) error
	// Work runs checks until ctx ends, and lets those under way finish.
	Work(ctx context.Context, check Check) error
}

// Main carries out the process's Order.
func Main(open func(context.Context, Order) (Queue, error)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := obey(ctx, open)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func obey(ctx context.Context, open func(context.Context, Order) (Queue, error)) error {
	var order Order
	if err := json.Unmarshal([]byte(os.Getenv(OrderVariable)), &order); err != nil {
		return fmt.Errorf("%s: %w", OrderVariable, err)
	}
	queue, err := open(ctx, order)
	if err != nil {
		return err
	}
	switch order.Step {
	case Load:
		return queue.Load(ctx, order.Cards)
	case Request:
		asked, err := RequestEach(ctx, order.Cards, RequestGap, queue.Request)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(asked)
	default:
		return work(ctx, order, queue)
	}
}

func work(ctx context.Context, order Order, queue Queue) error {
	carrier := tally.Serve()
	if order.CarrierURL == "" {
		return queue.Work(ctx, func(_ context.Context, iccid string) error {
			carrier.Call(iccid)
			return nil
		})
	}
	gateway := newGateway(order)
	if order.PostgresURL == "" {
		return queue.Work(ctx, func(ctx context.Context, iccid string) error {
			_, err := gateway.usage(ctx, iccid)
			return err
		})
	}
	values, err := openStore(ctx, order)
	if err != nil {
		return err
	}
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return values.write(ctx) })
	all.Go(func() error {
		return queue.Work(ctx, func(call context.Context, iccid string) error {
			used, err := gateway.usage(call, iccid)
			if err == nil {
				values.put(ctx, iccid, used)
			}
			return err
		})
	})
	return all.Wait()
}

// RequestEach requests the first cards one by one, and says when. The gaps
// vary about their mean, so that they fall in step with no system's polling.
func RequestEach(ctx context.Context, cards int, gap time.Duration, request Check) (tally.Times, error) {
	asked, random := tally.Times{}, rand.New(rand.NewPCG(1, 1))
	for n := range cards {
		time.Sleep(gap/2 + time.Duration(random.Int64N(int64(gap))))
		iccid := fleet.ICCID(n)
		asked[iccid] = time.Now()
		if err := request(ctx, iccid); err != nil {
			return nil, err
		}
	}
	return asked, nil
}

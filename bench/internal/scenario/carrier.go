package scenario

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/libs/simulator"
)

// A carrier is the simulator, on loopback in the benchmark's own process.
type carrier struct {
	*simulator.Simulator
	url string
}

// startCarrier starts one that ends with ctx.
func startCarrier(ctx context.Context, options simulator.Options) (carrier, error) {
	sim, err := simulator.New(options)
	if err != nil {
		return carrier{}, err
	}
	server := httptest.NewServer(sim)
	context.AfterFunc(ctx, func() {
		sim.Close()
		server.Close()
	})
	return carrier{sim, server.URL}, nil
}

func (c carrier) account(id string, qps float64) *pb.CarrierAccount {
	return &pb.CarrierAccount{Id: id, Connector: new("http"), BaseUrl: &c.url, Credentials: c.Credentials(), Qps: &qps}
}

func (c carrier) calls(context.Context) (int64, error) { return c.TotalCalls(), nil }

// backlogCards are more than any limited account here can read in their interval.
const backlogCards = 10_000

// backlogged starts a carrier that answers in 20 ms and records its calls, and gives an account of it that is always behind.
func backlogged(ctx context.Context, id string, qps float64) (carrier, lab.Group, error) {
	c, err := startCarrier(ctx, simulator.Options{Record: 1 << 20, Behaviour: simulator.Behaviour{Latency: 20 * time.Millisecond}})
	if err != nil {
		return c, lab.Group{}, err
	}
	return c, lab.Group{Account: c.account(id, qps), Cards: backlogCards, Config: usageEvery(1)}, nil
}

// watch warms a carrier's account up, and gives the calls of all the windows.
func (r *run) watch(ctx context.Context, c carrier) (simulator.Record, error) {
	if err := r.warm(ctx, c.calls); err != nil {
		return simulator.Record{}, err
	}
	from := time.Now()
	err := lab.Sleep(ctx, r.span())
	record := c.Record().Since(from)
	if err == nil && len(record.Calls) < 2 {
		err = fmt.Errorf("the carrier had %d calls in %s", len(record.Calls), r.span())
	}
	return record, err
}

// callsPerSecond counts from the first call, so that a slow account's rate does not depend on where the record starts.
func callsPerSecond(record simulator.Record) float64 {
	calls := record.Calls
	if len(calls) < 2 {
		return 0
	}
	paced := float64(len(calls)-1) / calls[len(calls)-1].Start.Sub(calls[0].Start).Seconds()
	// A silence at either end still counts.
	return min(paced, float64(len(calls)+1)/record.To.Sub(record.From).Seconds())
}

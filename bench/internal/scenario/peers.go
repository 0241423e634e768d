package scenario

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/peer"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/role"
)

// Peer is a system that simpoll is measured beside.
type Peer struct {
	Name    string
	program lab.Program
	// Each of tunings gets a trial, and the fastest is measured.
	tunings []peer.Tuning
	// quickest is the tuning for latency.
	quickest peer.Tuning
}

// The peers' names.
const (
	river    = "River"
	asynq    = "Asynq"
	bareLoop = "bare loop"
)

// River is that peer. Its pause is FetchCooldown, and it polls at two and a half
// times that. Its own benchmark has 2,000 workers.
func River(l *lab.Lab) Peer {
	return Peer{river, l.Role(role.River), []peer.Tuning{
		{Workers: 500, Pause: time.Millisecond},
		{Workers: 2000, Pause: 2 * time.Millisecond},
		{Workers: 2000, Pause: 20 * time.Millisecond},
		{Workers: 10_000, Pause: 20 * time.Millisecond},
	}, peer.Tuning{Workers: 100, Pause: time.Millisecond}}
}

// Asynq is that peer, if it can be built. Its pause is TaskCheckInterval, a hundredth of the default.
func Asynq(ctx context.Context, l *lab.Lab) (Peer, error) {
	const pause = 10 * time.Millisecond
	program, err := l.BuildAsynq(ctx)
	return Peer{asynq, program, []peer.Tuning{
		{Workers: 50, Pause: pause}, {Workers: 200, Pause: pause}, {Workers: 1000, Pause: pause},
	}, peer.Tuning{Workers: 10, Pause: pause}}, err
}

// Version is that of the peer's library.
func (p Peer) Version() string {
	if build, err := buildinfo.ReadFile(p.program.Path); err == nil {
		for _, module := range build.Deps {
			if strings.EqualFold(path.Base(module.Path), p.Name) {
				return module.Version
			}
		}
	}
	return "of an unknown version"
}

func (p Peer) to(step peer.Step, order peer.Order) lab.Program {
	order.Step = step
	encoded, _ := json.Marshal(order) // Numbers and text always encode.
	return p.program.With(peer.OrderVariable + "=" + string(encoded))
}

func (r *run) order() peer.Order {
	return peer.Order{Cards: r.Cards, RedisURL: r.lab.RedisURL, PostgresURL: r.lab.PostgresURL}
}

// tune tries each of a peer's tunings briefly, and gives the order with the fastest.
// A nil counter stands for the in-process carrier.
func (r *run) tune(ctx context.Context, p Peer, order peer.Order, done counter) (peer.Order, error) {
	var (
		best    peer.Order
		fastest float64
		tried   []string
	)
	for _, order.Tuning = range p.tunings {
		m, err := r.peerRate(ctx, r.trial(), p, order, done)
		if err != nil {
			return best, err
		}
		if m.Samples[0] >= fastest {
			best, fastest = order, m.Samples[0]
		}
		tried = append(tried, fmt.Sprintf("%s: %s", order.Tuning, report.Number(m.Samples[0])))
	}
	r.note("%s ran with %s. Its trials, in checks a second: %s.", p.Name, best.Tuning, strings.Join(tried, "; "))
	return best, nil
}

func (r *run) trial() Options { return Options{Warmup: r.Warmup / 2, Window: r.Window / 2, Repeats: 1} }

func (r *run) peerRate(ctx context.Context, o Options, p Peer, order peer.Order, done counter) (m report.Measure, err error) {
	if err := r.lab.Vacuum(ctx); err != nil {
		return m, err
	}
	worker, err := p.to(peer.Work, order).Start(ctx)
	if err != nil {
		return m, err
	}
	defer worker.Stop()
	if done == nil {
		done = worker.Calls
	}
	if err := o.warm(ctx, done); err != nil {
		return m, err
	}
	return o.rate(ctx, p.Name, done, r.lab.Pids(worker))
}

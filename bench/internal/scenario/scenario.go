// Package scenario is what the benchmark measures, and the targets that it holds simpoll to.
package scenario

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
)

// Options size a run.
type Options struct {
	Cards int
	// SmallCards is the fleet that wide compares with.
	SmallCards int
	// A rate is the median of Repeats windows, after a warm-up.
	Window, Warmup time.Duration
	Repeats        int
	// Seeds is how many fleets of each shape overage replays, from FirstSeed on.
	Seeds, FirstSeed int
	// Profiles is the folder for profiles of simpoll's services. Empty takes none.
	Profiles string
}

// Scenario can run alone.
type Scenario struct {
	Name, About string
	// ByName keeps it out of the default run.
	ByName bool
	// cards replaces Options.Cards.
	cards int
	run   func(context.Context, *run) error
}

// All lists the scenarios in the order of a run.
var All = []Scenario{
	{Name: "ceiling", About: "checks a second with an in-process carrier", run: ceiling},
	{Name: "http", About: "the same over HTTP, with 10% and 100% of values changing", run: overHTTP},
	{Name: "quota", About: "quota used under backlog, with 1 and 4 executors", run: quota},
	{Name: "distant", About: "quota used at qps 5,000, with a carrier that takes 100 ms", run: distant},
	{Name: "batching", About: "fresh checks a call, with a batch size of 50 and four intervals", run: batching},
	{Name: "priority", About: "routine calls between a request and its call", run: priority},
	{Name: "latency", About: "time from a request to its call, on an idle account", run: latency},
	{Name: "requests", About: "requests a second, against the same server's health check", run: requestRate},
	{Name: "isolation", About: "a healthy account beside one that hangs and a huge one", run: isolation},
	{Name: "load", About: "bytes a card in Redis, and loading an empty one", run: load},
	{Name: "idle", About: "CPU time of 1,000 accounts with nothing due", run: idle},
	{Name: "overage", About: "data used past the limit in a simulated month", run: pastLimit},
	{Name: "wide", About: "every call over gRPC, REST and the CLI, at --small-cards and --cards", run: wide},
	{Name: "scale", About: "the ceiling and memory at --cards, against a tenth of them", run: scale(10)},
	{Name: "scale-10m", About: "scale at 10M cards against 100,000", ByName: true, cards: 10_000_000, run: scale(100)},
	{Name: "load-5m", About: "load at 5M cards", ByName: true, cards: 5_000_000, run: load},
	{Name: "wide-5m", About: "wide at 5M cards, 1M alerts and 10M events", ByName: true, cards: 5_000_000, run: wide},
	{Name: "overage-4x", About: "overage when the configs ask four times the quota", ByName: true, run: pastLimitOverloaded},
}

type run struct {
	Options
	*report.Section
	lab   *lab.Lab
	peers []Peer
}

// Run runs the scenario. If it fails, the section says why and keeps what was measured.
func (s Scenario) Run(ctx context.Context, l *lab.Lab, peers []Peer, options Options) *report.Section {
	ctx, endProcesses := context.WithCancel(ctx)
	defer endProcesses()
	if s.cards > 0 {
		options.Cards = s.cards
	}
	r, began := &run{options, &report.Section{Name: s.Name, Title: strings.ToUpper(s.About[:1]) + s.About[1:]}, l, peers}, time.Now()
	if err := s.run(ctx, r); err != nil {
		r.Error = err.Error()
	}
	r.Seconds = time.Since(began).Seconds()
	return r.Section
}

func (r *run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// install starts simpoll with some groups of accounts. Close it when done.
func (r *run) install(ctx context.Context, groups ...lab.Group) (*lab.Simpoll, error) {
	s, err := r.lab.Install(ctx)
	for _, group := range groups {
		if err == nil {
			err = s.Add(ctx, group)
		}
	}
	return s, err
}

// span is all the windows together.
func (r *run) span() time.Duration { return r.Window * time.Duration(r.Repeats) }

func count(n int) string { return report.Number(float64(n)) }

// Package simulator is a carrier for demos and tests: stateful cards behind a
// connector's wire format, with a limit, faults and a record of its calls.
package simulator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options describes one simulated carrier account. The zero value is an
// instant, unlimited gateway that knows every card and records nothing.
type Options struct {
	// Format is the name of the connector whose wire format is spoken; "http" if empty.
	Format string
	// Credentials replaces the format's made-up ones.
	Credentials map[string]string
	// Cards exist from the start. Others are made on first sight, as NewCard
	// makes them, unless OnlyListed is set.
	Cards      []Card
	OnlyListed bool
	// UsageRate is the bytes that an active card uses each second.
	UsageRate int64
	Behaviour Behaviour
	// Record is how many of the latest calls are kept.
	Record int
	// StallAfter is the delay in being scheduled that counts as a stall; 10 ms if zero.
	StallAfter time.Duration
}

// Simulator is one carrier account. It serves the carrier's API at its root, so
// its address is the account's base URL, and its own controls under /admin/.
type Simulator struct {
	format *format
	mux    *http.ServeMux
	// alive ends at Close.
	alive    context.Context
	close    context.CancelFunc
	recorder recorder

	mu          sync.Mutex
	credentials map[string]string
	token       token
	behaviour   Behaviour
	faults      []Fault
	fleet       fleet
	admitted    []time.Time // arrivals of the last second that count toward the limit
	running     int
}

// New makes a simulator. Close it before its server, which waits for hung calls.
func New(options Options) (*Simulator, error) {
	format, ok := formats[cmp.Or(options.Format, "http")]
	if !ok {
		return nil, fmt.Errorf("unknown format %q: use %s", options.Format, strings.Join(Formats(), ", "))
	}
	s := &Simulator{
		format:      format,
		mux:         http.NewServeMux(),
		recorder:    recorder{stallAfter: cmp.Or(options.StallAfter, 10*time.Millisecond)},
		credentials: maps.Clone(format.credentials),
		behaviour:   options.Behaviour,
		fleet:       newFleet(options.OnlyListed, options.UsageRate),
	}
	s.alive, s.close = context.WithCancel(context.Background())
	s.SetCredentials(options.Credentials)
	for _, c := range options.Cards {
		s.SetCard(c)
	}
	for pattern, route := range format.routes {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, route) })
	}
	s.routeAdmin()
	s.StartRecord(options.Record)
	return s, nil
}

// Formats lists the wire formats.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Close ends the calls that hang, and the watch for stalls.
func (s *Simulator) Close() { s.close() }

// Credentials gives the credentials that an account needs to use the simulator.
func (s *Simulator) Credentials() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.credentials)
}

// SetCredentials replaces the given fields, and revokes the access token.
func (s *Simulator) SetCredentials(fields map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.credentials, fields)
	s.token = token{}
}

// Package tally is the in-process carrier. It answers at once, counts its calls,
// and tells the benchmark of them over HTTP.
package tally

import (
	"encoding/json"
	"log"
	"net/http"
	_ "net/http/pprof" // The same listener serves profiles.
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// The variables that a child process is given.
const (
	// ListenVariable is the address to serve on.
	ListenVariable = "BENCH_LISTEN"
	// TimeVariable, if set, has the first call for each card timed.
	TimeVariable = "BENCH_TIME_CALLS"
)

// Times holds an instant for each of some cards.
type Times map[string]time.Time

// Tally is what the carrier has seen.
type Tally struct {
	calls atomic.Int64
	mu    sync.Mutex
	first Times
}

// Serve starts a Tally that lasts as long as the process. It serves /calls and /times.
func Serve() *Tally {
	t := &Tally{}
	if os.Getenv(TimeVariable) != "" {
		t.first = Times{}
	}
	http.HandleFunc("/calls", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(t.calls.Load()) })
	http.HandleFunc("/times", func(w http.ResponseWriter, _ *http.Request) {
		t.mu.Lock()
		defer t.mu.Unlock()
		_ = json.NewEncoder(w).Encode(t.first)
	})
	go func() { log.Fatal(http.ListenAndServe(os.Getenv(ListenVariable), nil)) }()
	return t
}

// Call is one call for a card.
func (t *Tally) Call(iccid string) {
	t.calls.Add(1)
	if t.first == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.first[iccid].IsZero() {
		t.first[iccid] = time.Now()
	}
}

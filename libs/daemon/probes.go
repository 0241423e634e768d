package daemon

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Check is a step that can fail.
type Check func(context.Context) error

const probeTimeout = 2 * time.Second

// probes answers 200 if all of its checks pass, and otherwise 503 with the causes.
type probes struct {
	mu     sync.Mutex
	checks map[string]Check
}

func (p *probes) add(name string, check Check) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.checks == nil {
		p.checks = map[string]Check{}
	}
	p.checks[name] = check
}

func (p *probes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	checks := maps.Clone(p.checks)
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	var causes []string
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if err := checks[name](ctx); err != nil {
			causes = append(causes, fmt.Sprintf("%s: %v", name, err))
		}
	}
	if causes != nil {
		http.Error(w, strings.Join(causes, "\n"), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

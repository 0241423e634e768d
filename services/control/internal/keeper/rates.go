package keeper

import (
	"slices"
	"sync"
	"time"

	"github.com/simpoll/simpoll/libs/queue"
)

// rateSamples is how many scans the rate of calls reaches back.
const rateSamples = 5

type rates struct {
	mu      sync.Mutex
	samples map[string][]sample
}

type sample struct {
	at    time.Time
	calls int64
}

func (r *rates) sample(heads map[string]*queue.Head) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.samples
	r.samples = make(map[string][]sample, len(heads))
	for account, head := range heads {
		kept := previous[account][max(len(previous[account])+1-rateSamples, 0):]
		r.samples[account] = slices.Concat(kept, []sample{{head.Now, head.Calls}})
	}
}

// CallsPerSecond is an account's rate over the last few seconds.
func (k *Keeper) CallsPerSecond(account string) float64 {
	k.rates.mu.Lock()
	defer k.rates.mu.Unlock()
	samples := k.rates.samples[account]
	if len(samples) < 2 {
		return 0
	}
	first, last := samples[0], samples[len(samples)-1]
	return float64(max(last.calls-first.calls, 0)) / max(last.at.Sub(first.at), time.Second).Seconds()
}

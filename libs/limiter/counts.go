package limiter

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// Counts are an account's running totals, by name.
type Counts map[string]int64

// The names of the counts.
const (
	// CountCalls counts requests to the carrier, logins included. The next four count steps' results.
	CountCalls     = "calls"
	CountOK        = "ok"
	CountFailed    = "failed"
	CountThrottled = "throttled"
	CountRefused   = "refused"
	// CountSuspect counts the different cards whose calls failed whole, a few at most for each call.
	CountSuspect = "suspect"
	CountProbeOK = "probe_ok"
	CountExpired = "expired"
)

var (
	laneCalls  = [...]string{"calls:command", "calls:priority", "calls:normal"}
	laterCalls = [...]string{"later:command", "later:priority", "later:normal"}
)

// CountLaneCalls names the count of a lane's calls.
func CountLaneCalls(lane card.Lane) string { return laneCalls[lane] }

// CountLaterCalls names the count of a lane's calls that were not the first of their group.
func CountLaterCalls(lane card.Lane) string { return laterCalls[lane] }

// CountRefusals names the weight of evidence against one version of the credentials.
func CountRefusals(version int64) string { return "refusals:" + strconv.FormatInt(version, 10) }

// reportEvery is how long good news may wait. Bad news goes at once.
const reportEvery = 50 * time.Millisecond

type tally struct {
	mu      sync.Mutex
	pending Counts
	hold    time.Duration
	words   string
	timer   *time.Timer
}

// Count adds to a count, soon.
func (l *Limiter) Count(name string, n int64) {
	l.add(func(pending Counts) { pending[name] += n })
}

// CountCall counts a request that has its permit.
func (l *Limiter) CountCall(lane card.Lane, firstOfGroup bool) {
	l.add(func(pending Counts) {
		pending[CountCalls]++
		if pending[laneCalls[lane]]++; !firstOfGroup {
			pending[laterCalls[lane]]++
		}
	})
}

func (l *Limiter) add(to func(pending Counts)) {
	t := &l.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending == nil {
		t.pending = Counts{}
		t.timer = time.AfterFunc(reportEvery, func() { l.report(false) })
	}
	to(t.pending)
}

// Alarm sends the counts now, and wakes the dispatcher to judge them. No permit
// is given for retryAfter. Afterwards Closed is up to date.
func (l *Limiter) Alarm(retryAfter time.Duration) {
	l.tally.mu.Lock()
	l.tally.hold = max(l.tally.hold, retryAfter)
	l.tally.mu.Unlock()
	l.report(true)
}

// Complain is Alarm for a call that failed whole. Its error is kept, to explain any trouble that follows.
func (l *Limiter) Complain(err error) {
	l.tally.mu.Lock()
	l.tally.words = card.CleanText(err.Error())
	l.tally.mu.Unlock()
	l.report(true)
}

func (l *Limiter) report(wake bool) {
	t := &l.tally
	t.mu.Lock()
	args := []any{t.hold.Microseconds(), wake, t.words}
	for name, n := range t.pending {
		args = append(args, name, n)
	}
	if t.timer != nil {
		t.timer.Stop()
	}
	t.pending, t.hold, t.words = nil, 0, ""
	t.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	// Counts that Redis misses are dropped: without it there are no calls to steer.
	if reply, err := l.account.Run(ctx, reportScript, args...); err == nil {
		l.closed.Store(reply.Bool())
	}
}

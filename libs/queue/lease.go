package queue

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/limiter"
)

// Claim asks for a lease on some due cards.
type Claim struct {
	Dispatcher string
	// Stamp is that of the rules by which the claim was sized.
	Stamp string
	// Bands are of one lane, and are drawn on in order.
	Bands     []card.Band
	Cards     int
	GroupSize int
	// Rank says how the lease's calls stand at the limiter. Urgent takes only
	// cards placed ahead, and Probe the card ICCID, due or not.
	Rank  limiter.Rank
	ICCID string
	// Pickup is how long an executor has to acquire the lease.
	Pickup time.Duration
}

// NewToken makes a token. It is random, so that none repeats even after a flush.
func NewToken() string { return rand.Text()[:16] }

// Claim leases cards under a token, and says how many. It leases none unless the dispatcher holds the lock.
func (q *Queue) Claim(ctx context.Context, token string, claim Claim) (int, error) {
	which := "due"
	switch claim.Rank {
	case limiter.Urgent:
		which = "ahead"
	case limiter.Probe:
		which = "probe"
	default:
	}
	args := []any{claim.Dispatcher, claim.Stamp, token, claim.Pickup.Milliseconds(), claim.Cards, claim.GroupSize, int(claim.Rank), which, card.Squeeze(claim.ICCID)}
	for _, band := range claim.Bands {
		args = append(args, int(band))
	}
	reply, err := q.Run(ctx, claimScript, args...)
	return int(reply.Int()), err
}

// Lease is the right to call for some cards, and to store the results.
type Lease struct {
	View
	Token   string
	Lane    card.Lane
	Rank    limiter.Rank
	Entries []Entry
}

// Acquire gives a lease to the first delivery that asks, and nil to any other.
func (q *Queue) Acquire(ctx context.Context, token, delivery string, ttl time.Duration) (*Lease, error) {
	known := q.Rules()
	reply, err := q.Run(ctx, acquireScript, known.Stamp, token, delivery, ttl.Milliseconds())
	if err != nil || reply.Len() == 0 {
		return nil, err
	}
	lease := &Lease{Token: token}
	if lease.View, err = q.view(reply.List(), known); err != nil {
		return nil, err
	}
	lease.Lane, lease.Rank = card.Lane(reply.Int()), limiter.Rank(reply.Int())
	keys, values := reply.List(), reply.List()
	lease.Entries = make([]Entry, keys.Len())
	for i := range lease.Entries {
		key := keys.Text()
		lease.Entries[i] = Entry{ICCID: card.Unsqueeze(key), key: key, packed: values.Text()}
	}
	return lease, nil
}

// Change is an edit that is made only while the lease holds the card. now is Redis's time, or just before.
// The edit first runs at once, while the card is still in the processor's cache.
func (l *Lease) Change(entry Entry, now time.Time, edit func(*Draft)) *Change {
	view := l.View
	view.Now = now
	change := &Change{ICCID: entry.ICCID, Edit: edit, token: l.Token, seen: entry, view: view}
	_ = change.makePlan() // It fails again when it is applied.
	return change
}

// Renew extends leases, and reports for each whether it still held.
func (q *Queue) Renew(ctx context.Context, tokens []string, ttl time.Duration) ([]bool, error) {
	args := []any{ttl.Milliseconds()}
	for _, token := range tokens {
		args = append(args, token)
	}
	reply, err := q.Run(ctx, renewScript, args...)
	held := make([]bool, len(tokens))
	for i := range held {
		held[i] = reply.Bool()
	}
	return held, err
}

// Release ends a lease. Cards that it has not finished keep their places.
func (q *Queue) Release(ctx context.Context, token string) error {
	_, err := q.Run(ctx, releaseScript, token)
	return err
}

// Withdraw releases a lease unless an executor has acquired it.
func (q *Queue) Withdraw(ctx context.Context, token string) error {
	_, err := q.Run(ctx, releaseScript, token, "offered")
	return err
}

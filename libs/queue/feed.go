package queue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/limiter"
)

// Head is how far Redis has followed PostgreSQL, and what it has for it.
type Head struct {
	Now time.Time
	// Server is the one that answered. Verified says that the feed has caught up on it.
	Server   string
	Verified bool
	// Epoch names the history that Revision counts in. Below Target the account is loading.
	Epoch            string
	Revision, Target int64
	Stamp            string
	RulesVersion     int64
	// Planned is the plan key by which every card is placed. PlanCursor resumes a pass toward another.
	Planned, PlanCursor string
	// Unmarked says that since a reset, the open commands have yet to be marked as perhaps sent.
	Unmarked bool
	// OldestResult is zero if the journal is empty.
	OldestResult time.Time
	Ledger       limiter.Ledger
	Calls        int64
}

// JournalLag is how long the oldest result has waited for PostgreSQL.
func (h *Head) JournalLag() time.Duration {
	if h.OldestResult.IsZero() {
		return 0
	}
	return h.Now.Sub(h.OldestResult)
}

// Head reads the account's head.
func (q *Queue) Head(ctx context.Context) (*Head, error) {
	reply, err := q.Run(ctx, headScript)
	return parseHead(reply), err
}

// Heads reads many accounts' heads in one round trip.
func Heads(ctx context.Context, queues []*Queue, visit func(i int, head *Head, err error)) {
	accounts := make([]keyspace.Account, len(queues))
	for i, q := range queues {
		accounts[i] = q.Account
	}
	keyspace.RunEach(ctx, headScript, accounts, func(i int, reply *keyspace.Reply, err error) { visit(i, parseHead(reply), err) })
}

func parseHead(reply *keyspace.Reply) *Head {
	h := &Head{Now: time.UnixMicro(reply.Int()), Server: reply.Text(), OldestResult: timeOf(reply.Int() * 1000)}
	meta := reply.List()
	h.Verified, h.Epoch, h.Revision, h.Target = meta.Text() == h.Server, meta.Text(), meta.Int(), meta.Int()
	h.Stamp, h.RulesVersion, h.Planned, h.PlanCursor = meta.Text(), meta.Int(), meta.Text(), meta.Text()
	h.Unmarked = meta.Bool()
	h.Ledger, h.Calls = limiter.ParseLedger(reply.List()), reply.Int()
	return h
}

// Ruleset is an account's rules, ready for Redis.
type Ruleset struct {
	Epoch string
	// Version is that of the catalog that they were built from.
	Version int64
	Stamp   string
	// PlanKey changes only with the rules that place cards.
	PlanKey string
	encoded []byte
}

// NewRuleset encodes rules.
func NewRuleset(epoch string, version int64, rules *pb.AccountRules) (Ruleset, error) {
	set := Ruleset{Epoch: epoch, Version: version}
	var err error
	if set.encoded, set.Stamp, err = digest(epoch, rules); err != nil {
		return set, err
	}
	placing := proto.CloneOf(rules)
	account := rules.GetAccount()
	placing.Params, placing.CredentialsVersion, placing.AfterCommandChecks, placing.AfterCommandDelaySeconds = nil, 0, nil, 0
	placing.Account = &pb.CarrierAccount{
		TimeZone: account.TimeZone, CycleStartDay: account.CycleStartDay, MinCommandGapSeconds: account.MinCommandGapSeconds,
	}
	for key := range placing.GetSettings() {
		if !strings.HasPrefix(key, "polling.usage.") && key != "polling.failure.backoff_seconds" {
			delete(placing.Settings, key)
		}
	}
	_, set.PlanKey, err = digest(epoch, placing)
	return set, err
}

func digest(epoch string, rules *pb.AccountRules) (encoded []byte, sum string, err error) {
	encoded, err = proto.MarshalOptions{Deterministic: true}.Marshal(rules)
	hash := sha256.Sum256(append([]byte(epoch), encoded...))
	return encoded, hex.EncodeToString(hash[:8]), err
}

// steer fails with ErrOvertaken unless Redis is still at head.
func (q *Queue) steer(ctx context.Context, head *Head, mode string, fields ...any) error {
	reply, err := q.Run(ctx, steerScript, append([]any{head.Epoch, head.Revision, head.Stamp, mode}, fields...)...)
	if err == nil && !reply.Bool() {
		return ErrOvertaken
	}
	return err
}

// Reset forgets every card, for a load from nothing up to target. Like the
// methods below, it fails with ErrOvertaken unless Redis is still at head.
func (q *Queue) Reset(ctx context.Context, head *Head, rules Ruleset, target int64) error {
	return q.steer(ctx, head, "reset", "epoch", rules.Epoch, "revision", 0, "target", target, "server", head.Server, "unmarked", target > 0,
		"rules", rules.encoded, "stamp", rules.Stamp, "rules_version", rules.Version, "planned", rules.PlanKey, "plan_cursor", "")
}

// Marked clears head's Unmarked.
func (q *Queue) Marked(ctx context.Context, head *Head) error {
	return q.steer(ctx, head, "", "unmarked", false)
}

// SetRules replaces the rules. Cards keep their places until they are re-planned.
func (q *Queue) SetRules(ctx context.Context, head *Head, rules Ruleset) error {
	fields := []any{"rules", rules.encoded, "stamp", rules.Stamp, "rules_version", rules.Version}
	if head.Planned != rules.PlanKey {
		// Were the old rules to come back, some cards would be placed by these.
		fields = append(fields, "planned", "")
	}
	if !strings.HasPrefix(head.PlanCursor, rules.PlanKey) {
		fields = append(fields, "plan_cursor", "")
	}
	return q.steer(ctx, head, "", fields...)
}

// Advance records that every change up to a revision has been applied.
func (q *Queue) Advance(ctx context.Context, head *Head, revision int64) error {
	return q.steer(ctx, head, "", "revision", revision)
}

// Verify records that the feed has caught up on the server that gave head.
func (q *Queue) Verify(ctx context.Context, head *Head) error {
	// A scan cursor means nothing on another server.
	return q.steer(ctx, head, "", "server", head.Server, "plan_cursor", "")
}

// Purge deletes the account's keys, unless a lease is still live, and reports whether it has.
func (q *Queue) Purge(ctx context.Context) (bool, error) {
	reply, err := q.Run(ctx, purgeScript)
	return reply.Bool(), err
}

// Package queue is an account's schedule in Redis: its cards, lanes, leases and
// result journal. Go makes every plan. The scripts only check that what a plan
// was made from still stands, and move cards between lanes and leases.
package queue

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/policy"
)

// ScriptCards bounds the cards in one script, and so its time, to a few milliseconds.
const ScriptCards = 250

// ErrNotLoaded means that Redis does not hold the account: control has yet to load it.
var ErrNotLoaded = errors.New("the account is not in Redis yet")

//go:embed lua
var sources embed.FS

func source(name string) string {
	var text []byte
	for _, file := range []string{"lanes", name} {
		part, err := sources.ReadFile("lua/" + file + ".lua")
		if err != nil {
			panic(err)
		}
		text = append(text, part...)
	}
	return string(text)
}

var (
	claimScript   = keyspace.NewGrowingScript(source("claim"))
	commitScript  = keyspace.NewGrowingScript(source("commit"))
	finishScript  = keyspace.NewScript(source("commit"))
	surveyScript  = keyspace.NewScript(source("survey"))
	acquireScript = keyspace.NewScript(source("acquire"))
	renewScript   = keyspace.NewScript(source("renew"))
	releaseScript = keyspace.NewScript(source("release"))
	readScript    = keyspace.NewScript(source("read"))
	headScript    = keyspace.NewScript(source("head"))
	steerScript   = keyspace.NewScript(source("steer"))
	trimScript    = keyspace.NewScript(source("trim"))
	purgeScript   = keyspace.NewScript(source("purge"))
	lockScript    = keyspace.NewScript(source("lock"))
	noteScript    = keyspace.NewScript(source("note"))
)

// Queue is one account's schedule.
type Queue struct {
	keyspace.Account
	rules atomic.Pointer[policy.Rules]
}

// New names an account's schedule. It does no I/O.
func New(rdb redis.UniversalClient, account string) *Queue {
	q := &Queue{Account: keyspace.Account{ID: account, Redis: rdb}}
	q.rules.Store(&policy.Rules{})
	return q
}

// View is the setting in which a script ran.
type View struct {
	// Now is Redis's time, the only clock in the schedule.
	Now   time.Time
	Rules *policy.Rules
	// Verified is false after a restart or failover, until the feed has caught
	// up. Until then a command may be one that has since ended.
	Verified bool
}

// Rules are the latest that any script has shown. Their Stamp is empty before the first.
func (q *Queue) Rules() *policy.Rules { return q.rules.Load() }

// Refresh reads the rules again.
func (q *Queue) Refresh(ctx context.Context) error {
	_, err := q.Read(ctx, nil)
	return err
}

// view parses what the Lua function of that name returns, to a caller who knew these rules.
func (q *Queue) view(reply *keyspace.Reply, known *policy.Rules) (View, error) {
	now, stamp, encoded := time.UnixMicro(reply.Int()), reply.Text(), reply.Text()
	view := View{Now: now, Rules: known, Verified: reply.Bool()}
	if stamp == "" {
		return view, ErrNotLoaded
	}
	if stamp == known.Stamp {
		return view, nil
	}
	source := &pb.AccountRules{}
	err := proto.Unmarshal([]byte(encoded), source)
	if err == nil {
		view.Rules, err = policy.NewRules(source)
	}
	if err != nil {
		return view, fmt.Errorf("rules in Redis: %w", err)
	}
	view.Rules.Stamp = stamp
	q.rules.Store(view.Rules)
	return view, nil
}

// Lock is the name of one of an account's locks.
type Lock string

// The locks. Each only saves work: nothing goes wrong if two believe that they hold one.
const (
	DispatcherLock Lock = "lock"
	KeeperLock     Lock = "keeper"
)

// Hold takes or renews a lock, and reports whether it could.
func (q *Queue) Hold(ctx context.Context, lock Lock, holder string, ttl time.Duration) (bool, error) {
	reply, err := q.Run(ctx, lockScript, string(lock), holder, ttl.Milliseconds())
	return reply.Bool(), err
}

// Unlock gives up a lock, if holder has it.
func (q *Queue) Unlock(ctx context.Context, lock Lock, holder string) error {
	_, err := q.Hold(ctx, lock, holder, 0)
	return err
}

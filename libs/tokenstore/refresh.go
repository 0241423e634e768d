package tokenstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/carrier"
)

const (
	// lockLease is how long a crashed login holds up the others. A live one renews it.
	lockLease = 2 * time.Second
	pollEvery = 20 * time.Millisecond
	// failureLifetime is how long a refused login stands for everyone's.
	failureLifetime = time.Second
	// minLifetime keeps a token that is about to end from causing a login per call.
	minLifetime = time.Second
)

// KEYS: entry, lock. ARGV: the sealed entry that is of no use, holder, lease in ms.
// Reply: {another entry, its ms left}, or {"", 1} if the lock is now the
// holder's, or {"", 0} if it is someone else's.
var readOrLock = redis.NewScript(`#!lua flags=allow-oom
local sealed = redis.call('GET', KEYS[1])
if sealed and sealed ~= ARGV[1] then return {sealed, redis.call('PTTL', KEYS[1])} end
redis.call('SET', KEYS[2], ARGV[2], 'NX', 'PX', ARGV[3])
return {'', redis.call('GET', KEYS[2]) == ARGV[2] and 1 or 0}`)

// KEYS: lock. ARGV: holder, lease in ms.
var renewLock = redis.NewScript(`#!lua flags=allow-oom
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return 0`)

// KEYS: entry, lock. ARGV: holder, sealed entry or "", its lifetime in ms.
// One who has lost the lock replaces no entry.
var storeAndUnlock = redis.NewScript(`#!lua flags=allow-oom
local held = redis.call('GET', KEYS[2]) == ARGV[1]
if ARGV[2] ~= '' and (held or redis.call('EXISTS', KEYS[1]) == 0) then
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
end
if held then redis.call('DEL', KEYS[2]) end
return 0`)

type loginFunc = func(context.Context) (carrier.Token, error)

// refresh gets an entry that serves: from Redis, or by logging in.
func (s *Store) refresh(ctx context.Context, refused string, login loginFunc) (entry, error) {
	holder := rand.Text()
	useless := ""
	for {
		asked := time.Now()
		reply, err := readOrLock.Run(ctx, s.rdb, []string{s.entryKey, s.lockKey}, useless, holder, lockLease.Milliseconds()).Slice()
		if err != nil {
			return entry{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
		sealed, _ := reply[0].(string)
		n, _ := reply[1].(int64)
		switch {
		case sealed != "":
			if e := s.open(sealed); e.serves(refused) {
				s.cached.Store(&cachedEntry{entry: e, until: asked.Add(time.Duration(n) * time.Millisecond)})
				return e, nil
			}
			useless = sealed
		case n == 1:
			return s.logIn(ctx, holder, login)
		default:
			select {
			case <-time.After(pollEvery):
			case <-ctx.Done():
				return entry{}, waitEnded(ctx)
			}
		}
	}
}

// logIn runs under the lock, and releases it.
func (s *Store) logIn(ctx context.Context, holder string, login loginFunc) (entry, error) {
	renewing, stopRenewing := context.WithCancel(ctx)
	defer stopRenewing()
	go s.renew(renewing, holder)

	token, err := login(ctx)
	if err == nil && token.Value == "" {
		err = &carrier.Error{Message: "the login gave no token"}
	}
	// A token is given up a little early, so that no call sets out with one that is ending.
	e := entry{Token: token.Value}
	lifetime := max(token.Lifetime-min(token.Lifetime/10, time.Minute), minLifetime)
	if err != nil {
		refusal, ok := errors.AsType[*carrier.Error](err)
		if !ok {
			// It may be this caller's own, such as its deadline, so the next one tries.
			s.unlock(ctx, holder, nil, 0)
			return entry{}, err
		}
		e, lifetime = entry{Failure: refusal}, failureLifetime
	}
	s.cached.Store(&cachedEntry{entry: e, until: time.Now().Add(lifetime)})
	sealed, err := s.seal(e)
	s.unlock(ctx, holder, sealed, lifetime)
	return e, err
}

// renew ignores errors: a lost lock costs one more login.
func (s *Store) renew(ctx context.Context, holder string) {
	for {
		select {
		case <-time.After(lockLease / 4):
			renewLock.Run(ctx, s.rdb, []string{s.lockKey}, holder, lockLease.Milliseconds())
		case <-ctx.Done():
			return
		}
	}
}

// unlock ignores errors: the lock expires, and this process has the token.
func (s *Store) unlock(ctx context.Context, holder string, sealed []byte, lifetime time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockLease)
	defer cancel()
	storeAndUnlock.Run(ctx, s.rdb, []string{s.entryKey, s.lockKey}, holder, sealed, lifetime.Milliseconds())
}

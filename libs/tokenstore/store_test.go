package tokenstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/testenv"
)

// fleet is some executors' view of one carrier, whose tokens are numbered.
type fleet struct {
	t      *testing.T
	rdb    *redis.Client
	logins atomic.Int32
}

func newFleet(t *testing.T) *fleet {
	options, err := redis.ParseURL(testenv.Redis(t))
	require.NoError(t, err)
	rdb := redis.NewClient(options)
	t.Cleanup(func() { _ = rdb.Close() })
	return &fleet{t: t, rdb: rdb}
}

func (f *fleet) executor(password string) *Store {
	store, err := New(f.rdb, "acme", map[string]string{"user": "me", "password": password})
	require.NoError(f.t, err)
	return store
}

func (f *fleet) login(context.Context) (carrier.Token, error) {
	return carrier.Token{Value: fmt.Sprint("token-", f.logins.Add(1)), Lifetime: time.Hour}, nil
}

func (f *fleet) get(store *Store, refused string) string {
	token, err := store.Get(f.t.Context(), refused, f.login)
	assert.NoError(f.t, err)
	return token
}

// together runs ten callers in each of three executors.
func (f *fleet) together(call func(*Store)) {
	var group sync.WaitGroup
	for range 3 {
		store := f.executor("a")
		for range 10 {
			group.Go(func() { call(store) })
		}
	}
	group.Wait()
}

func TestTheFleetLogsInOnceAndRefreshesOnce(t *testing.T) {
	f := newFleet(t)
	f.together(func(s *Store) { assert.Equal(t, "token-1", f.get(s, "")) })
	f.together(func(s *Store) { assert.Equal(t, "token-2", f.get(s, "token-1")) })
	assert.EqualValues(t, 2, f.logins.Load())
}

func TestKeysAreTaggedEncryptedAndExpire(t *testing.T) {
	f := newFleet(t)
	f.get(f.executor("a"), "")
	keys := f.rdb.Keys(t.Context(), "*").Val()
	require.Len(t, keys, 1)
	assert.True(t, strings.HasPrefix(keys[0], "sp:{acme}:token"), keys[0])
	assert.NotContains(t, f.rdb.Get(t.Context(), keys[0]).Val(), "token-1")
	assert.InDelta(t, 59*time.Minute, f.rdb.PTTL(t.Context(), keys[0]).Val(), float64(30*time.Second))
}

func TestOtherCredentialsShareNothing(t *testing.T) {
	f := newFleet(t)
	assert.Equal(t, "token-1", f.get(f.executor("a"), ""))
	assert.Equal(t, "token-2", f.get(f.executor("b"), ""))
	assert.Equal(t, "token-1", f.get(f.executor("a"), ""))
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	f := newFleet(t)
	store := f.executor("a")
	require.NoError(t, f.rdb.Set(t.Context(), store.entryKey, "x", 0).Err())
	assert.Equal(t, "token-1", f.get(store, ""))
	assert.Equal(t, "token-1", f.get(f.executor("a"), ""))
}

func TestWithoutRedisTheCachedTokenServesAndNobodyLogsIn(t *testing.T) {
	f := newFleet(t)
	store := f.executor("a")
	f.get(store, "")
	require.NoError(t, f.rdb.Close())
	assert.Equal(t, "token-1", f.get(store, ""))
	_, err := store.Get(t.Context(), "token-1", f.login)
	require.ErrorIs(t, err, ErrUnreachable)
	assert.EqualValues(t, 1, f.logins.Load())
}

func TestAnEndingTokenIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	store := f.executor("a")
	_, err := store.Get(t.Context(), "", func(context.Context) (carrier.Token, error) { return carrier.Token{Value: "brief"}, nil })
	require.NoError(t, err)
	require.Eventually(t, func() bool { return f.get(store, "") == "token-1" }, 30*time.Second, 20*time.Millisecond)
}

func TestARefusedLoginStandsForEveryonesForAWhile(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	refusal := &carrier.Error{Kind: carrier.LoginRefused, Code: "12022", Message: "wrong password"}
	var tries atomic.Int64
	start := time.Now()
	f.together(func(s *Store) {
		_, err := s.Get(t.Context(), "", func(context.Context) (carrier.Token, error) {
			tries.Add(1)
			return carrier.Token{}, refusal
		})
		assert.Equal(t, refusal, err)
	})
	assert.LessOrEqual(t, tries.Load(), 1+int64(time.Since(start)/failureLifetime))

	store := f.executor("a")
	require.Eventually(t, func() bool {
		_, err := store.Get(t.Context(), "", f.login)
		return err == nil
	}, 30*time.Second, 20*time.Millisecond)
}

func TestLoginsThatGetNoAnswerTakeTurns(t *testing.T) {
	f := newFleet(t)
	noAnswer := errors.New("connection reset")
	var running atomic.Int32
	f.together(func(s *Store) {
		_, err := s.Get(t.Context(), "", func(ctx context.Context) (carrier.Token, error) {
			assert.EqualValues(t, 1, running.Add(1))
			defer running.Add(-1)
			assert.NoError(t, f.rdb.Ping(ctx).Err()) // takes long enough for others to try
			return carrier.Token{}, noAnswer
		})
		assert.ErrorIs(t, err, noAnswer)
	})
}

func TestACrashedLoginHoldsOthersUpForOneLease(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	store := f.executor("a")
	start := time.Now()
	require.NoError(t, readOrLock.Run(t.Context(), f.rdb, []string{store.entryKey, store.lockKey}, "", "dead", lockLease.Milliseconds()).Err())

	impatient, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := store.Get(impatient, "", f.login)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	assert.Equal(t, "token-1", f.get(store, ""))
	assert.Greater(t, time.Since(start), lockLease/2)
}

func TestASlowLoginKeepsItsLock(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	store := f.executor("a")
	_, err := store.Get(t.Context(), "", func(ctx context.Context) (carrier.Token, error) {
		ends := func() time.Duration { return f.rdb.PExpireTime(ctx, store.lockKey).Val() }
		first := ends()
		require.Eventually(t, func() bool { return ends() > first }, 30*time.Second, 20*time.Millisecond)
		return f.login(ctx)
	})
	require.NoError(t, err)
}

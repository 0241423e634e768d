// Package tokenstore shares a carrier account's access token among executors,
// through Redis.
package tokenstore

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/keyspace"
)

// Store implements carrier.Tokens for one account and one set of credentials.
type Store struct {
	rdb redis.UniversalClient
	// entryKey holds the last login's sealed outcome, and lockKey who is logging in.
	entryKey, lockKey string
	aead              cipher.AEAD

	cached atomic.Pointer[cachedEntry]
	// turn lets one of this process's callers at a time go to Redis.
	turn chan struct{}
}

// entry is the outcome of a login: a token, or why there is none.
type entry struct {
	Token   string         `json:"token,omitempty"`
	Failure *carrier.Error `json:"failure,omitempty"`
}

type cachedEntry struct {
	entry
	until time.Time
}

// New makes no call. Stores with other credentials share nothing, so a token or
// a refusal from before a rotation is never used after it.
func New(rdb redis.UniversalClient, account string, credentials map[string]string) (*Store, error) {
	secret, err := json.Marshal(credentials) // sorts the keys
	if err != nil {
		return nil, fmt.Errorf("encoding the credentials: %w", err)
	}
	derived, err := hkdf.Key(sha256.New, secret, []byte(account), "simpoll access token", 32+8)
	if err != nil {
		return nil, fmt.Errorf("deriving the token key: %w", err)
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, fmt.Errorf("making the token cipher: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("making the token cipher: %w", err)
	}
	key := keyspace.Account{ID: account}.Key("token:" + hex.EncodeToString(derived[32:]))
	return &Store{rdb: rdb, entryKey: key, lockKey: key + ":lock", aead: aead, turn: make(chan struct{}, 1)}, nil
}

// ErrUnreachable wraps a failure of Redis, which is no fault of the carrier or the card.
var ErrUnreachable = errors.New("the shared token is out of reach")

// Get implements carrier.Tokens. The carrier's refusal of a login is given to
// every caller for a short while, in place of more logins.
func (s *Store) Get(ctx context.Context, refused string, login func(context.Context) (carrier.Token, error)) (string, error) {
	if e, ok := s.fromCache(refused); ok {
		return e.outcome()
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", waitEnded(ctx)
	}
	if e, ok := s.fromCache(refused); ok {
		return e.outcome()
	}
	e, err := s.refresh(ctx, refused, login)
	if err != nil {
		return "", err
	}
	return e.outcome()
}

func (s *Store) fromCache(refused string) (entry, bool) {
	cached := s.cached.Load()
	if cached == nil || !cached.serves(refused) || time.Now().After(cached.until) {
		return entry{}, false
	}
	return cached.entry, true
}

func (e entry) serves(refused string) bool {
	return e.Failure != nil || (e.Token != "" && e.Token != refused)
}

func (e entry) outcome() (string, error) {
	if e.Failure != nil {
		return "", new(*e.Failure)
	}
	return e.Token, nil
}

func (s *Store) seal(e entry) ([]byte, error) {
	plain, err := json.Marshal(e)
	if err != nil {
		return nil, fmt.Errorf("encoding the token: %w", err)
	}
	return s.aead.Seal(nil, nil, plain, nil), nil
}

// open gives the zero entry for anything that this store did not seal.
func (s *Store) open(sealed string) entry {
	var e entry
	plain, err := s.aead.Open(nil, nil, []byte(sealed), nil)
	if err != nil || json.Unmarshal(plain, &e) != nil {
		return entry{}
	}
	return e
}

func waitEnded(ctx context.Context) error {
	return fmt.Errorf("waiting for a login: %w", context.Cause(ctx))
}

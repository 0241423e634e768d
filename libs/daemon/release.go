package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
	"golang.org/x/mod/semver"

	"github.com/simpoll/simpoll/libs/keyspace"
)

// Release is the one that this source is, or leads up to. Unlike Version it is the same however the source is built.
const Release = "v0.1.0"

// ErrTooOld means that a store has been taken where this release cannot follow.
var ErrTooOld = errors.New("this program is too old")

type haltKey struct{}

// Guard runs a service, and stops it with an error if it turns out too old for a store.
func Guard(ctx context.Context, run func(context.Context) error) error {
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	err := run(context.WithValue(ctx, haltKey{}, halt))
	if cause := context.Cause(ctx); errors.Is(cause, ErrTooOld) {
		return cause
	}
	return err
}

// CheckRelease fails if a store needs a later release, and then also stops the service that Guard runs.
func CheckRelease(ctx context.Context, store, oldest string) error {
	if semver.Compare(Release, oldest) >= 0 {
		return nil
	}
	err := fmt.Errorf("%w: it is %s, and %s needs %s or later", ErrTooOld, Release, store, oldest)
	if halt, ok := ctx.Value(haltKey{}).(context.CancelCauseFunc); ok {
		halt(err)
	}
	return err
}

// checkLayout also puts the record back after a flush, and raises it for a new layout.
func (s *Service) checkLayout(ctx context.Context) error {
	oldest, err := s.Redis.Get(ctx, keyspace.OldestReleaseKey).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	if semver.Compare(oldest, keyspace.OldestRelease) < 0 {
		return s.Redis.Set(ctx, keyspace.OldestReleaseKey, keyspace.OldestRelease, 0).Err()
	}
	return CheckRelease(ctx, "Redis's layout", oldest)
}

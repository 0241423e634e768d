package limiter

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/simpoll/simpoll/libs/keyspace"
	"github.com/simpoll/simpoll/libs/policy"
)

const unsavedStamp = "unsaved"

// ARGV: stamp, ms to keep the keys
var unsavedScript = keyspace.NewScript(`
local server = server_id()
call('HSET', META, 'stamp', ARGV[1], 'server', server)
pacing(server)
for _, key in ipairs({META, LIMITER}) do call('PEXPIRE', key, math.max(ARGV[2], call('PTTL', key))) end
return {}`)

// Unsaved makes a Limiter for an account that is not saved, good for a while. All
// those for one id share a pace, under keys that expire and are no account's.
func Unsaved(ctx context.Context, rdb redis.UniversalClient, rules policy.Rules, good time.Duration) (*Limiter, error) {
	account := keyspace.Account{ID: rules.Account + "/" + unsavedStamp, Redis: rdb}
	rules.Stamp = unsavedStamp
	_, err := account.Run(ctx, unsavedScript, unsavedStamp, (good + rules.PermitWait()).Milliseconds())
	return New(account, draftRules{&rules}), err
}

type draftRules struct{ rules *policy.Rules }

func (f draftRules) Rules() *policy.Rules { return f.rules }

// Refresh is called only when Redis has lost the keys.
func (draftRules) Refresh(context.Context) error { return ErrHalted }

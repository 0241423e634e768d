package keyspace

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Signal is a channel on which scripts name an account that needs attention.
// A signal can be lost, so its listeners also poll.
type Signal string

// The signals.
const (
	// Wake is for the account's dispatcher.
	Wake Signal = "sp:wake"
	// Journal tells control that there are results to store.
	Journal Signal = "sp:journal"
)

// Listen passes on each account that is named, until ctx ends.
func (s Signal) Listen(ctx context.Context, rdb redis.UniversalClient, heard func(account string)) {
	subscription := rdb.Subscribe(ctx, string(s))
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for message := range subscription.Channel() {
		heard(message.Payload)
	}
}

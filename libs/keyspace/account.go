package keyspace

import (
	"context"
	_ "embed"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// Account reaches one account's keys. They share a hash tag, and so a cluster node.
type Account struct {
	ID    string
	Redis redis.UniversalClient
}

// Key names one of the keys that prelude.lua lists.
func (a Account) Key(name string) string { return "sp:{" + a.ID + "}:" + name }

//go:embed prelude.lua
var prelude string

// Script is a Lua script on one account's keys.
type Script struct{ *redis.Script }

// NewScript makes a script that runs even when Redis is out of memory, because
// work in hand must be able to end.
func NewScript(source string) Script {
	return Script{redis.NewScript("#!lua flags=allow-oom\n" + prelude + source)}
}

// NewGrowingScript makes a script that takes on new work. A Redis that is out of
// memory refuses it whole.
func NewGrowingScript(source string) Script {
	return Script{redis.NewScript("#!lua\n" + prelude + source)}
}

// Run runs a script that returns a list.
func (a Account) Run(ctx context.Context, script Script, args ...any) (*Reply, error) {
	items, err := script.Run(ctx, a.Redis, []string{a.Key("")}, args...).Slice()
	return &Reply{items}, err
}

// RunEach runs a script without arguments on many accounts, in one round trip.
func RunEach(ctx context.Context, script Script, accounts []Account, visit func(i int, reply *Reply, err error)) {
	if len(accounts) == 0 {
		return
	}
	pipe := accounts[0].Redis.Pipeline()
	cmds := make([]*redis.Cmd, len(accounts))
	for i, a := range accounts {
		cmds[i] = script.EvalSha(ctx, pipe, []string{a.Key("")})
	}
	_, _ = pipe.Exec(ctx) // Each command holds its own error.
	for i, cmd := range cmds {
		items, err := cmd.Slice()
		reply := &Reply{items}
		if redis.HasErrorPrefix(err, "NOSCRIPT") {
			reply, err = accounts[i].Run(ctx, script)
		}
		visit(i, reply, err)
	}
}

// Reply reads a script's list in order. Lua's false reads as a zero value.
type Reply struct{ items []any }

// Len is how many items are left.
func (r *Reply) Len() int { return len(r.items) }

func (r *Reply) next() any {
	if len(r.items) == 0 {
		return nil
	}
	item := r.items[0]
	r.items = r.items[1:]
	return item
}

// Text reads a string.
func (r *Reply) Text() string {
	text, _ := r.next().(string)
	return text
}

// Int reads a number, which Redis gives as a string if it comes from a hash.
func (r *Reply) Int() int64 {
	switch item := r.next().(type) {
	case int64:
		return item
	case string:
		n, _ := strconv.ParseInt(item, 10, 64)
		return n
	}
	return 0
}

// Bool reads a boolean.
func (r *Reply) Bool() bool { return r.Int() != 0 }

// List reads a nested list.
func (r *Reply) List() *Reply {
	items, _ := r.next().([]any)
	return &Reply{items}
}

// Counts reads a nested list of names and numbers.
func (r *Reply) Counts() map[string]int64 {
	list := r.List()
	counts := make(map[string]int64, list.Len()/2)
	for list.Len() > 0 {
		name := list.Text()
		counts[name] = list.Int()
	}
	return counts
}

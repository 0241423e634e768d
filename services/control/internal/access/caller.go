// Package access says who may call what, and for which accounts.
package access

import (
	"context"
	"slices"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
)

// Caller is whoever has shown a valid token.
type Caller struct {
	// TokenID is zero for the tokens of control's settings.
	TokenID int32
	Name    string
	Role    pb.Role
	Scope   Scope
}

// Scope is the accounts that a caller is limited to. None is every account.
type Scope []string

// Limited reports whether some accounts are out of reach.
func (s Scope) Limited() bool { return len(s) > 0 }

// Has reports whether an account is in reach. The empty id stands for all accounts at once.
func (s Scope) Has(account string) bool { return !s.Limited() || slices.Contains(s, account) }

type callerKey struct{}

// With marks a context as a caller's.
func With(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf is the zero Caller for control's own work.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// ScopeOf is that of a context's caller.
func ScopeOf(ctx context.Context) Scope { return CallerOf(ctx).Scope }

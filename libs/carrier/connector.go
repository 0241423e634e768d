// Package carrier defines what simpoll needs of a carrier's API. Each carrier
// has a folder that implements it. Nothing here knows of Redis or of schedules:
// a connector is handed an HTTP client that takes the account's permits.
package carrier

import (
	"context"
	"net/http"
	"time"

	"github.com/simpoll/simpoll/libs/card"
)

// A Connector speaks one carrier's API.
type Connector interface {
	Spec() Spec
	// Open prepares a client for one account. It makes no call.
	Open(Account, Env) (Client, error)
}

// A Client makes one account's calls. It is used from many goroutines.
type Client interface {
	// Read asks for one value of at most Spec.Reads[check].BatchSize cards.
	// The check is never protect. An error, best an *Error, is the whole
	// call's. Results come in any order, and a card without one has failed.
	Read(ctx context.Context, check card.Check, cards []Card) ([]Result, error)
	// Send asks the carrier to stop or resume a card. Nil means accepted, not
	// done: simpoll reads the status back.
	Send(ctx context.Context, command Command) error
}

// Spec is what a connector declares of itself and its carrier.
type Spec struct {
	// Name is what an account gives as its connector.
	Name         string
	Title        string
	Experimental bool
	Credentials  []CredentialField
	// Reads holds the checks that the API offers. The others are never scheduled.
	Reads map[card.Check]Read
	// Commands says whether the API can stop and resume cards.
	Commands bool
	Defaults Defaults
	// Freshness is how often the carrier updates usage. Zero is live or unknown.
	Freshness time.Duration
	// Usage is not read from QuietBeforeTurn before a billing cycle turns until
	// QuietAfterTurn after it, because it could belong to either cycle.
	QuietBeforeTurn, QuietAfterTurn time.Duration
}

// CredentialField is one key of an account's credentials.
type CredentialField struct {
	Name        string
	Description string
	Optional    bool
}

// Read describes the call behind one check.
type Read struct {
	// BatchSize is the most cards that one call takes.
	BatchSize int
	// Settles holds the other checks whose values the reply always has.
	Settles card.Checks
}

// Defaults are the carrier's documented figures, used where an account is
// silent. Zero means that none is documented.
type Defaults struct {
	BaseURL            string
	QPS                float64
	BatchSize          int
	MaxConcurrentCalls int
	TimeZone           string
	CycleStartDay      int
	MinCommandGap      time.Duration
}

// Account is what a client needs to know of its carrier account.
type Account struct {
	ID          string
	BaseURL     string
	Credentials map[string]string
	// CycleStart gives the start of the billing cycle that holds an instant,
	// in the account's time zone.
	CycleStart func(time.Time) time.Time
}

// Env is what simpoll lends to a client.
type Env struct {
	// HTTP takes a permit for each request, and follows no redirect. A request
	// must carry the context that Read or Send was given, and a reply's body
	// must be closed before the next request is made.
	HTTP *http.Client
	// Call runs one call that is not HTTP under a permit.
	Call   func(ctx context.Context, call func() error) error
	Tokens Tokens
}

// Tokens shares an account's access token among all executors.
type Tokens interface {
	// Get returns the shared token. If there is none, or it is the one that the
	// carrier has just refused, one caller in the fleet runs login.
	Get(ctx context.Context, refused string, login func(context.Context) (Token, error)) (string, error)
}

// Token is the result of a login.
type Token struct {
	Value    string
	Lifetime time.Duration
}

// Card names a card to a carrier. MSISDN may be empty.
type Card struct {
	ICCID  string
	MSISDN string
}

// Result is one card's part of a reply: an error, or the value asked for and
// any others that the reply holds.
type Result struct {
	ICCID  string
	Values card.Values
	// MSISDN is set, even beside an error, if the call learned it. simpoll
	// stores it for a card that has none.
	MSISDN string
	Err    error
}

// Command is one stop or resume. ID stays the same when it is sent again.
type Command struct {
	ID     string
	Card   Card
	Action card.Action
}

// OneCall is Spec.Reads for checks that one call answers together.
func OneCall(batchSize int, checks ...card.Check) map[card.Check]Read {
	reads := map[card.Check]Read{}
	for _, check := range checks {
		others := card.ChecksOf(checks...)
		others.Remove(check)
		reads[check] = Read{BatchSize: batchSize, Settles: others}
	}
	return reads
}

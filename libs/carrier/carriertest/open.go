// Package carriertest tests connectors: against the simulator, with the suite
// that every connector must pass, and against scripted replies.
package carriertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
)

// Client is an open connector, with shorthands for one card.
type Client struct {
	carrier.Client
	t *testing.T
}

// An Option changes the account or the environment that a client is opened with.
type Option func(*carrier.Account, *carrier.Env)

// Open serves a carrier on loopback and opens an account on it. The account's
// cycle is the calendar month in UTC.
func Open(t *testing.T, connector carrier.Connector, handler http.Handler, credentials map[string]string, options ...Option) Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	account := carrier.Account{ID: "test", BaseURL: server.URL, Credentials: credentials, CycleStart: monthStart}
	env := carrier.Env{
		HTTP:   server.Client(),
		Call:   func(_ context.Context, call func() error) error { return call() },
		Tokens: new(tokens),
	}
	for _, option := range options {
		option(&account, &env)
	}
	client, err := connector.Open(account, env)
	require.NoError(t, err)
	return Client{Client: client, t: t}
}

// CycleFrom fixes the start of the account's billing cycle.
func CycleFrom(start time.Time) Option {
	return func(account *carrier.Account, _ *carrier.Env) {
		account.CycleStart = func(time.Time) time.Time { return start }
	}
}

func monthStart(now time.Time) time.Time {
	year, month, _ := now.UTC().Date()
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
}

// ReadOne gives a card's result. Its Err also stands for a call that failed
// whole, and for a reply that lacks the card.
func (c Client) ReadOne(check card.Check, iccid string) carrier.Result {
	c.t.Helper()
	results, err := c.Read(c.t.Context(), check, []carrier.Card{{ICCID: iccid}})
	if err != nil {
		return carrier.Result{ICCID: iccid, Err: err}
	}
	if len(results) == 0 {
		return carrier.Result{ICCID: iccid, Err: &carrier.Error{Kind: carrier.Rejected, Message: "no result"}}
	}
	require.Len(c.t, results, 1)
	require.Equal(c.t, iccid, results[0].ICCID)
	return results[0]
}

// Values is ReadOne for a read that must succeed.
func (c Client) Values(check card.Check, iccid string) card.Values {
	c.t.Helper()
	result := c.ReadOne(check, iccid)
	require.NoError(c.t, result.Err)
	require.True(c.t, result.Values.Has.Has(check), "the result lacks %s", check)
	return result.Values
}

// Do sends one command.
func (c Client) Do(action card.Action, iccid string) error {
	return c.Send(c.t.Context(), carrier.Command{ID: "command-1", Card: carrier.Card{ICCID: iccid}, Action: action})
}

// RequireKind requires an error of a kind.
func RequireKind(t *testing.T, want carrier.Kind, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, want, carrier.KindOf(err), "the kind of %q", err)
}

// tokens is carrier.Tokens for one process.
type tokens struct {
	mu    sync.Mutex
	value string
}

func (s *tokens) Get(ctx context.Context, refused string, login func(context.Context) (carrier.Token, error)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.value == "" || s.value == refused {
		token, err := login(ctx)
		if err != nil {
			return "", err
		}
		s.value = token.Value
	}
	return s.value, nil
}

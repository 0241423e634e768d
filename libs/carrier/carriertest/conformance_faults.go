package carriertest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/simulator"
)

func (s suite) accountFaults(t *testing.T, check card.Check) {
	client, sim := s.open(t)
	read := func(ctx context.Context) error {
		_, err := client.Read(ctx, check, s.batch(check))
		return err
	}
	require.NoError(t, read(t.Context()))

	sim.Adjust(func(b *simulator.Behaviour) { *b = simulator.Behaviour{Down: true} })
	RequireKind(t, carrier.Unavailable, read(t.Context()))

	// One call hangs in the only slot, so the next is throttled.
	sim.Adjust(func(b *simulator.Behaviour) { *b = simulator.Behaviour{Hang: true} })
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	hung := make(chan error, 1)
	go func() { hung <- read(ctx) }()
	require.Eventually(t, func() bool { return len(sim.Record().With(simulator.Hung).Calls) == 1 }, 30*time.Second, time.Millisecond)
	sim.Adjust(func(b *simulator.Behaviour) { *b = simulator.Behaviour{MaxConcurrent: 1, RetryAfter: 7 * time.Second} })
	var refusal *carrier.Error
	require.ErrorAs(t, read(t.Context()), &refusal)
	require.Equal(t, carrier.Throttled, refusal.Kind)
	require.Equal(t, 7*time.Second, refusal.RetryAfter)

	hangUp()
	require.ErrorIs(t, <-hung, context.Canceled)
}

func (s suite) badCredentials(t *testing.T) {
	for _, field := range s.spec.Credentials {
		client, sim := s.open(t)
		sim.SetCredentials(map[string]string{field.Name: "rotated"})
		RequireKind(t, s.traits.BadCredentials, client.ReadOne(card.CheckStatus, iccid).Err)
	}

	client, sim := s.open(t)
	client.Values(card.CheckStatus, iccid)
	sim.Adjust(func(b *simulator.Behaviour) { b.RefuseCredentials = true })
	RequireKind(t, s.traits.BadCredentials, client.ReadOne(card.CheckStatus, iccid).Err)
	sim.Adjust(func(b *simulator.Behaviour) { b.RefuseCredentials = false })
	client.Values(card.CheckStatus, iccid)
}

func (s suite) expiredToken(t *testing.T) {
	client, sim := s.open(t)
	logins := func() int { return len(sim.Record().Of(simulator.Login).Calls) }
	client.Values(card.CheckStatus, iccid)
	client.Values(card.CheckStatus, iccid)
	first := logins()
	require.LessOrEqual(t, first, 1)
	sim.ExpireToken()
	client.Values(card.CheckStatus, iccid)
	require.Equal(t, 2*first, logins())
}

// openBreakable gives a client that has logged in, and whose calls then go to broken.
func (s suite) openBreakable(t *testing.T, broken http.HandlerFunc) (Client, *simulator.Simulator) {
	sim := s.simulator(t)
	var isBroken atomic.Bool
	client := Open(t, s.connector, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isBroken.Load() {
			broken(w, r)
		} else {
			sim.ServeHTTP(w, r)
		}
	}), sim.Credentials())
	client.Values(card.CheckStatus, iccid)
	isBroken.Store(true)
	return client, sim
}

func (s suite) nonsenseIsNoValue(t *testing.T, check card.Check) {
	for _, body := range []string{"", "null", "{}", "[{}]", "0", `"ok"`, "<html>Sign in</html>", `{"status":"0"`, strings.Repeat(" ", 5<<20)} {
		client, _ := s.openBreakable(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		result := client.ReadOne(check, iccid)
		require.Error(t, result.Err, "%.20q", body)
		require.Zero(t, result.Values, "%.20q", body)
	}
}

func (s suite) errorsHoldNoSecret(t *testing.T) {
	// Each part is echoed alone, so that none hides behind the limit on an error's length.
	for _, echo := range []func(*http.Request) any{
		func(r *http.Request) any { return "http://" + r.Host + r.URL.String() },
		func(r *http.Request) any { return r.Header },
		func(r *http.Request) any { body, _ := io.ReadAll(r.Body); return string(body) },
	} {
		for _, status := range []int{http.StatusUnauthorized, http.StatusInternalServerError} {
			client, sim := s.openBreakable(t, func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(status)
				_, _ = fmt.Fprint(w, echo(r))
			})
			for _, err := range []error{client.ReadOne(card.CheckStatus, iccid).Err, client.Do(card.Stop, iccid)} {
				require.Error(t, err)
				require.NotRegexp(t, `127\.0\.0\.1|tok-|(Basic|Bearer) \w`, err.Error())
				for _, secret := range sim.Credentials() {
					require.NotContains(t, err.Error(), secret)
				}
			}
		}
	}
}

var errNoPermit = errors.New("no permit")

type withoutPermits struct{}

func (withoutPermits) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNoPermit }

// The executor tells its own errors from the carrier's by their cause.
func (s suite) keepsCause(t *testing.T) {
	client, sim := s.open(t, func(_ *carrier.Account, env *carrier.Env) { env.HTTP = &http.Client{Transport: withoutPermits{}} })
	_, readErr := client.Read(t.Context(), card.CheckStatus, []carrier.Card{{ICCID: iccid}})
	for _, err := range []error{readErr, client.Do(card.Stop, iccid)} {
		require.ErrorIs(t, err, errNoPermit)
		require.NotContains(t, err.Error(), "127.0.0.1")
	}
	require.Zero(t, sim.TotalCalls(), "calls that went around the permits")
}

package wire

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/simpoll/simpoll/libs/carrier"
)

// A Login asks the carrier for an access token. A token of several parts joins
// them with spaces.
type Login = func(context.Context) (carrier.Token, error)

// WithToken runs call with the account's shared token, and once more with a new
// one if call fails as carrier.CredentialsRefused.
func (a *API) WithToken(ctx context.Context, login Login, call func(token string) error) error {
	loginOfAccount := func(ctx context.Context) (carrier.Token, error) {
		token, err := login(ctx)
		return token, blameAccount(err)
	}
	attempt := func(refused string) (string, error) {
		token, err := a.tokens.Get(ctx, refused, loginOfAccount)
		if err != nil {
			return "", err
		}
		for part := range strings.FieldsSeq(token) {
			a.secrets.keepToken(part)
		}
		return token, call(token)
	}
	token, err := attempt("")
	if isRefused(token, err) && !a.lastRenewal.Load().wasFutile(token) {
		if token, err = attempt(token); isRefused(token, err) {
			a.lastRenewal.Store(&futileRenewal{token, time.Now()})
		}
	}
	return err
}

func isRefused(token string, err error) bool {
	return token != "" && err != nil && carrier.KindOf(err) == carrier.CredentialsRefused
}

// A futileRenewal is a new token that was refused too. Then the account lacks a
// permission, and logging in at every refusal would only spend its quota.
type futileRenewal struct {
	token string
	at    time.Time
}

func (r *futileRenewal) wasFutile(token string) bool {
	const remembered = 30 * time.Second
	return r != nil && r.token == token && time.Since(r.at) < remembered
}

// blameAccount keeps a failed login from counting against the card that met it.
func blameAccount(err error) error {
	refusal, ok := errors.AsType[*carrier.Error](err)
	if !ok {
		return err
	}
	blamed := *refusal
	if refusal.Kind == carrier.CredentialsRefused {
		blamed.Kind = carrier.LoginRefused
	} else if isRejection(err) {
		blamed.Kind = carrier.Unavailable
	}
	return &blamed
}

// Lifetime reads a token's lifetime in seconds. If the carrier gives none, the
// token is kept for an hour, or until it is refused.
func Lifetime(seconds Text) time.Duration {
	n, err := strconv.ParseUint(string(seconds), 10, 32)
	if err != nil {
		return time.Hour
	}
	return time.Duration(n) * time.Second
}

// BasicAuth makes the header of HTTP Basic authentication, and keeps its
// encoded secret out of errors. Call it before the first request.
func (a *API) BasicAuth(user, password string) http.Header {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	a.secrets.keep(encoded)
	return http.Header{"Authorization": {"Basic " + encoded}}
}

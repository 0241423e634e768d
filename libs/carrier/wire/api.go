// Package wire holds what every connector to an HTTP API needs: requests,
// bounded replies, access tokens, exact amounts and errors without secrets.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/simpoll/simpoll/libs/carrier"
)

// MaxReplyBytes bounds the body of a reply.
const MaxReplyBytes = 4 << 20

// API is one account's way to its carrier.
type API struct {
	http    *http.Client
	tokens  carrier.Tokens
	base    string
	secrets secrets

	lastRenewal atomic.Pointer[futileRenewal]
}

// Open checks an account against its connector's spec.
func Open(spec carrier.Spec, account carrier.Account, env carrier.Env) (*API, error) {
	base := account.BaseURL
	if base == "" {
		base = spec.Defaults.BaseURL
	}
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || u.User != nil || strings.ContainsAny(base, "?#") {
		return nil, errors.New("base_url: want an http or https URL without a user, a query or a fragment")
	}
	api := &API{http: env.HTTP, tokens: env.Tokens, base: strings.TrimRight(base, "/")}
	for _, field := range spec.Credentials {
		value := account.Credentials[field.Name]
		if value == "" && !field.Optional {
			return nil, fmt.Errorf("credentials: the %s connector needs %s", spec.Name, field.Name)
		}
		api.secrets.keep(value)
	}
	return api, nil
}

// Request is one call. Path follows the base URL, and is already escaped.
type Request struct {
	Method string
	Path   string
	Query  url.Values
	Header http.Header
	// JSON, if set, is encoded as the body.
	JSON any
	// Changes marks a GET that changes something, and so must not be repeated.
	Changes bool
}

// Do makes a call. It fails only if there is no whole reply: what a reply's
// status means is for the caller to say, usually through Reply.Decode.
func (a *API) Do(ctx context.Context, request Request) (Reply, error) {
	req, err := a.build(ctx, request)
	if err != nil {
		return Reply{}, fmt.Errorf("building the request: %w", withoutURL(err))
	}
	// The client would add nothing that is wanted: no redirect is followed, and ctx has the timeout.
	resp, err := cmp.Or(a.http.Transport, http.DefaultTransport).RoundTrip(req)
	if err != nil {
		return Reply{}, fmt.Errorf("calling the carrier: %w", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxReplyBytes+1))
	if err != nil {
		return Reply{}, fmt.Errorf("reading the reply: %w", err)
	}
	if len(body) > MaxReplyBytes {
		return Reply{}, fmt.Errorf("the reply is larger than %d MiB", MaxReplyBytes>>20)
	}
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

// Call is Do followed by Reply.Decode.
func (a *API) Call(ctx context.Context, request Request, into any) error {
	reply, err := a.Do(ctx, request)
	if err != nil {
		return err
	}
	return reply.Decode(into)
}

func (a *API) build(ctx context.Context, request Request) (*http.Request, error) {
	target := a.base + request.Path
	if len(request.Query) > 0 {
		target += "?" + request.Query.Encode()
	}
	var body io.Reader
	switch {
	case request.JSON != nil:
		encoded, err := json.Marshal(request.JSON)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	case request.Changes:
		// net/http repeats a GET whose reused connection breaks, unless it has a
		// body that cannot be rewound. An empty one adds nothing to the request.
		body = io.MultiReader()
	}
	req, err := http.NewRequestWithContext(ctx, request.Method, target, body)
	if err != nil {
		return nil, err
	}
	if request.JSON != nil && request.Header["Content-Type"] == nil {
		maps.Copy(req.Header, request.Header)
		req.Header.Set("Content-Type", "application/json")
	} else if request.Header != nil {
		req.Header = request.Header
	}
	return req, nil
}

func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

package wire

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
)

const (
	hidden = "[hidden]"
	// Hiding a shorter secret would garble the text, and reveal it by the gaps.
	minSecretBytes = 4
	// Calls under way may still hold the tokens before the current one.
	keptTokens = 16
)

var urlOrQuery = regexp.MustCompile(`(?i)https?:\\?/\\?/[^\s"'<>]+|\?[\w.-]+=[^\s"'<>]*`)

// secretMember finds a signature in an echoed body, and a secret that the carrier has escaped in its own way.
var secretMember = regexp.MustCompile(`(?i)((?:token|password|secret|auth_?key|api_?key|sign)\\?"\s*:\s*\\?")(?:[^"\\]|\\[^"])*`)

// Guard wraps a client so that its errors are short, printable and free of
// URLs, credentials and tokens, whatever the carrier echoes.
func (a *API) Guard(client carrier.Client) carrier.Client {
	return guard{client: client, secrets: &a.secrets}
}

type guard struct {
	client  carrier.Client
	secrets *secrets
}

func (g guard) Read(ctx context.Context, check card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	results, err := g.client.Read(ctx, check, cards)
	for i := range results {
		results[i].Err = g.clean(results[i].Err)
	}
	return results, g.clean(err)
}

func (g guard) Send(ctx context.Context, command carrier.Command) error {
	return g.clean(g.client.Send(ctx, command))
}

func (g guard) clean(err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*carrier.Error](err); ok {
		cleaned := *refusal
		cleaned.Code, cleaned.Message = g.secrets.hide(refusal.Code), g.secrets.hide(refusal.Message)
		return &cleaned
	}
	return &cleanedError{text: g.secrets.hide(err.Error()), cause: err}
}

// cleanedError keeps its cause, as the executor looks for its own errors there.
type cleanedError struct {
	text  string
	cause error
}

func (e *cleanedError) Error() string { return e.text }
func (e *cleanedError) Unwrap() error { return e.cause }

// secrets is what an account's errors must not hold.
type secrets struct {
	fixed []string

	mu     sync.Mutex
	tokens []string
}

func (s *secrets) keep(secret string) { s.fixed = append(s.fixed, secret) }

func (s *secrets) keepToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.tokens, token) {
		s.tokens = append(s.tokens[max(0, len(s.tokens)+1-keptTokens):], token)
	}
}

func (s *secrets) hide(text string) string {
	s.mu.Lock()
	all := slices.Concat(s.fixed, s.tokens)
	s.mu.Unlock()
	// Longest first, as one secret may hold another.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range all {
		if len(secret) < minSecretBytes {
			continue
		}
		for _, form := range []string{inJSON(inJSON(secret)), inJSON(secret), secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			text = strings.ReplaceAll(text, form, hidden)
		}
	}
	text = secretMember.ReplaceAllString(Printable(text), "${1}"+hidden)
	return urlOrQuery.ReplaceAllString(text, hidden)
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text) // Text always encodes.
	return string(quoted[1 : len(quoted)-1])
}

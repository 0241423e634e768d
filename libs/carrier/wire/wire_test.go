package wire

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simpoll/simpoll/libs/carrier"
)

func TestAmountsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Min(0).Draw(t, "bytes")
		unit := rapid.SampledFrom([]Unit{Byte, KB, MB, GB}).Draw(t, "unit")
		got, err := unit.Bytes(Text(big.NewRat(n, int64(unit)).FloatString(30)))
		require.NoError(t, err)
		require.Equal(t, n, got)
	})
	for amount, want := range map[Text]int64{"0.01": 10486, "0.002803": 2939, "1.0E3": 1000 << 20, "010": 10 << 20} {
		got, err := MB.Bytes(amount)
		require.NoError(t, err)
		assert.Equal(t, want, got, amount)
	}
}

func TestWhatIsNoAmount(t *testing.T) {
	for _, amount := range []Text{"", " ", "-1", "1/2", "0x10", "1,024", "NaN", "1e999999", "1e30", "true", "1\n"} {
		_, err := KB.Bytes(amount)
		assert.Error(t, err, amount)
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"":                              0,
		"soon":                          0,
		"-5":                            0,
		"120":                           2 * time.Minute,
		"4000000000":                    time.Hour,
		"Thu, 05 Mar 2026 09:00:30 GMT": 30 * time.Second,
		"Thu, 05 Mar 2026 08:00:00 GMT": 0,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Thu, 05 Mar 2026 09:00:00 GMT"}}
		assert.Equal(t, want, Reply{Status: http.StatusTooManyRequests, Header: header}.Refusal().RetryAfter, value)
	}
}

func TestABadBaseURLIsRefusedWithoutBeingShown(t *testing.T) {
	for _, base := range []string{"", "ftp://127.0.0.1", "http://me:hush@127.0.0.1", "http://127.0.0.1/?key=hush", "http://[hush"} {
		_, err := Open(carrier.Spec{}, carrier.Account{BaseURL: base}, carrier.Env{})
		require.ErrorContains(t, err, "base_url")
		assert.NotContains(t, err.Error(), "hush")
	}
}

func TestErrorsAreCleaned(t *testing.T) {
	g := guard{secrets: &secrets{fixed: []string{"p@ss/word", "p@ss", "k", `a&b"<c`}}}
	g.secrets.keepToken("token-1")
	for text, want := range map[string]string{
		"bad p@ss/word, p%40ss%2Fword or p@ss\\/word":  "bad [hidden], [hidden] or [hidden]",
		`got a\u0026b\"\u003cc, a\\u0026b\\\"\\u003cc`: "got [hidden], [hidden]",
		`{"token":"5e\/d","id":"1"}`:                   `{"token":"[hidden]","id":"1"}`,
		`"{\"sign\": \"5ed\"}"`:                        `"{\"sign\": \"[hidden]\"}"`,
		"unknown token-1":                              "unknown [hidden]",
		"no /sims?sign=abc&x=1 here":                   "no /sims[hidden] here",
		`see "HTTPS:\/\/carrier.test/x" why?`:          `see "[hidden]" why?`,
		"a\x00b\nc\xff":                                "a b c\uFFFD",
	} {
		cause := errors.New(text)
		cleaned := g.clean(fmt.Errorf("%w", cause))
		require.EqualError(t, cleaned, want)
		require.ErrorIs(t, cleaned, cause)
		assert.Equal(t, &carrier.Error{Kind: carrier.Final, Code: want, Message: want},
			g.clean(&carrier.Error{Kind: carrier.Final, Code: text, Message: text}))
	}
}

type countedLogins struct{ count int }

func (l *countedLogins) Get(_ context.Context, refused string, _ Login) (string, error) {
	if refused != "" {
		l.count++
	}
	return fmt.Sprint("token-", l.count), nil
}

func TestARefusalThatANewTokenDoesNotCureCostsFewLogins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logins := new(countedLogins)
		api := &API{tokens: logins}
		for range 45 {
			require.Error(t, api.WithToken(t.Context(), nil, func(string) error { return Reply{Status: http.StatusForbidden}.Refusal() }))
			time.Sleep(time.Second)
		}
		assert.Equal(t, 2, logins.count)
	})
}

func TestASecretAtTheCutLeavesNoPart(t *testing.T) {
	s := &secrets{fixed: []string{"SECRET-VALUE"}}
	for pad := maxTextRunes - 15; pad < maxTextRunes+5; pad++ {
		text := s.hide(strings.Repeat("字", pad) + "SECRET-VALUE" + strings.Repeat("x", 5000))
		assert.NotContains(t, text, "S")
		assert.Equal(t, maxTextRunes+1, utf8.RuneCountInString(text))
	}
}

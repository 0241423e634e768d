package wire

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/simpoll/simpoll/libs/carrier"
)

// maxRetryAfter keeps a wrong header from stopping an account for days.
const maxRetryAfter = time.Hour

// Reply is a carrier's whole answer to one call.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is a success.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Decode reads the JSON body of a success, and gives any other reply's Refusal.
func (r Reply) Decode(into any) error {
	if !r.OK() {
		return r.Refusal()
	}
	if err := json.Unmarshal(r.Body, into); err != nil {
		return fmt.Errorf("decoding the reply: %w", err)
	}
	return nil
}

// Refusal is what the status of a reply that is not OK means at any carrier.
// A connector that knows better changes the fields.
func (r Reply) Refusal() *carrier.Error {
	refusal := &carrier.Error{Code: "HTTP " + strconv.Itoa(r.Status), Message: string(r.Body), RetryAfter: r.Wait("Retry-After")}
	switch r.Status {
	case http.StatusTooManyRequests:
		refusal.Kind = carrier.Throttled
	case http.StatusUnauthorized, http.StatusForbidden:
		refusal.Kind = carrier.CredentialsRefused
	}
	return refusal
}

// RefusalOfCard is Refusal for a REST call about one card, where 404 means that
// there is no such card and any other 4xx is that card's too.
func (r Reply) RefusalOfCard() *carrier.Error {
	refusal := r.Refusal()
	switch {
	case r.Status == http.StatusNotFound:
		refusal.Kind = carrier.Final
	case refusal.Kind == carrier.Unavailable && r.Status/100 == 4 && r.Status != http.StatusRequestTimeout:
		refusal.Kind = carrier.Rejected
	}
	return refusal
}

// Wait reads a header that holds seconds or a date. It is zero for anything else.
func (r Reply) Wait(header string) time.Duration {
	text := r.Header.Get(header)
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// The date is by the carrier's clock, which may differ from ours.
	now, err := http.ParseTime(r.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}

// Unusable is the error of a card whose reply lacks a value, or holds one that
// makes no sense.
func Unusable(format string, args ...any) error {
	return &carrier.Error{Kind: carrier.Rejected, Code: "bad_value", Message: fmt.Sprintf(format, args...)}
}

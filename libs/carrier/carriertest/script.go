package carriertest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/libs/carrier"
)

// Reply is one scripted answer. Status is 200 if zero.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// OK is a reply with status 200.
func OK(body string) Reply { return Reply{Body: body} }

// Request is what a script received.
type Request struct {
	// Line is the method and the path, as in "GET /sims/1".
	Line   string
	Query  url.Values
	Header http.Header
	Body   string
}

// Script is a carrier that gives fixed replies, in order.
type Script struct {
	t       *testing.T
	replies []Reply

	mu       sync.Mutex
	requests []Request
}

// NewScript fails the test unless it gets exactly one request for each reply.
func NewScript(t *testing.T, replies ...Reply) *Script {
	s := &Script{t: t, replies: replies}
	t.Cleanup(func() { assert.Len(t, s.requests, len(replies), "requests made") })
	return s
}

// Play opens a connector on a script. Each credential is "demo-" and its name.
func Play(t *testing.T, connector carrier.Connector, replies ...Reply) (Client, *Script) {
	t.Helper()
	script := NewScript(t, replies...)
	return Open(t, connector, script, DemoCredentials(connector)), script
}

// DemoCredentials gives each of a connector's credentials the value "demo-" and its name.
func DemoCredentials(connector carrier.Connector) map[string]string {
	credentials := map[string]string{}
	for _, field := range connector.Spec().Credentials {
		credentials[field.Name] = "demo-" + field.Name
	}
	return credentials
}

// Request gives a request by its place, from 0.
func (s *Script) Request(i int) Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[i]
}

func (s *Script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	assert.NoError(s.t, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{Line: r.Method + " " + r.URL.Path, Query: r.URL.Query(), Header: r.Header, Body: string(body)})
	reply := Reply{Status: http.StatusInternalServerError, Body: "the script has ended"}
	if len(s.requests) <= len(s.replies) {
		reply = s.replies[len(s.requests)-1]
	}
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = io.WriteString(w, reply.Body) // A client may hang up on a long reply.
}

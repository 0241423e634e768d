package runner

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/simpoll/simpoll/libs/netguard"
)

func newTransport() *http.Transport {
	// Only over HTTP/1 can a request that gets no permit be stopped by closing its connection.
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dial,
		TLSHandshakeTimeout:    time.Minute,
		MaxIdleConnsPerHost:    1 << 14,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// pacedTransport takes a permit once a request has its connection, so that no
// handshake comes between permit and call. When net/http repeats a request by
// itself, that takes a permit too.
type pacedTransport struct{ next http.RoundTripper }

func (t pacedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	c, err := callIn(ctx)
	if err != nil {
		return nil, err
	}
	free, err := c.takeSlot(ctx)
	if err != nil {
		return nil, err
	}
	response, err := t.send(c, request)
	if err != nil {
		free()
		return nil, err
	}
	response.Body = &body{ReadCloser: response.Body, free: free}
	return response, nil
}

// send takes another connection if the carrier closes one as idle while the request waits for its permit.
func (t pacedTransport) send(c *call, request *http.Request) (*http.Response, error) {
	var (
		ctx    = request.Context()
		sentAt time.Time
		unsent error
	)
	request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) {
			if unsent = c.takePermit(ctx, &conn); unsent != nil {
				_ = conn.Conn.Close()
			}
			sentAt = time.Now()
		},
	}))
	rewind, err := rewinder(request)
	for ; err == nil; request, err = rewind() {
		unsent = nil
		response, err := t.next.RoundTrip(request)
		if err == nil {
			c.group.runner.meters.latency.Observe(time.Since(sentAt).Seconds())
		}
		if err == nil || !errors.Is(unsent, errHungUp) {
			return response, err
		}
	}
	return nil, err
}

// rewinder gives a way to copy a request with its body unread. It sets no
// GetBody, by which net/http would know that it may repeat one that has been sent.
func rewinder(request *http.Request) (func() (*http.Request, error), error) {
	getBody := request.GetBody
	if body := request.Body; getBody == nil && body != nil && body != http.NoBody {
		content, err := io.ReadAll(body)
		if err := errors.Join(err, body.Close()); err != nil {
			return nil, err
		}
		getBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
		request.Body, _ = getBody()
	}
	return func() (_ *http.Request, err error) {
		again := *request
		if getBody != nil {
			again.Body, err = getBody()
		}
		return &again, err
	}, nil
}

// A body holds its request's slot until it is closed.
type body struct {
	io.ReadCloser
	once sync.Once
	free func()
}

func (b *body) Close() error {
	defer b.once.Do(b.free)
	return b.ReadCloser.Close()
}

var errHungUp = errors.New("the carrier closed the connection while the call waited for a permit")

// A connection tells when it is closed, which net/http does as soon as the carrier hangs up.
type connection struct {
	net.Conn
	open   context.Context
	closed context.CancelFunc
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: time.Minute, Control: netguard.Control}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	open, closed := context.WithCancel(context.Background())
	return &connection{conn, open, closed}, nil
}

func (c *connection) Close() error {
	c.closed()
	return c.Conn.Close()
}

// A new connection that is closed sooner than this was not idle: the carrier is turning connections away.
const shortestIdleTime = 200 * time.Millisecond

// untilHungUp ends with errHungUp when the carrier closes a connection as idle. got may be nil.
func untilHungUp(ctx context.Context, got *httptrace.GotConnInfo) (_ context.Context, stop func()) {
	if got == nil {
		return ctx, func() {}
	}
	conn, reused, began := got.Conn, got.Reused, time.Now()
	for secure, ok := conn.(*tls.Conn); ok; secure, ok = conn.(*tls.Conn) {
		conn = secure.NetConn()
	}
	ctx, end := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(conn.(*connection).open, func() {
		if reused || time.Since(began) >= shortestIdleTime {
			end(errHungUp)
		}
	})
	return ctx, func() {
		unwatch()
		end(nil)
	}
}

package runner

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/netguard"
	"github.com/simpoll/simpoll/libs/policy"
	"github.com/simpoll/simpoll/libs/tokenstore"
)

// A client is the connector's, for one version of the account's credentials.
type client struct {
	carrier.Client
	version int64
}

func (r *Runner) currentClient() (*client, error) {
	access := r.account.Access()
	if c := r.client.Load(); c != nil && c.version == access.GetCredentialsVersion() {
		return c, nil
	}
	r.opening.Lock()
	defer r.opening.Unlock()
	if c := r.client.Load(); c != nil && c.version == access.GetCredentialsVersion() {
		return c, nil
	}
	opened, err := r.open(access, access.GetId(), r.queue.Rules)
	if err != nil {
		return nil, err
	}
	c := &client{opened, access.GetCredentialsVersion()}
	r.client.Store(c)
	return c, nil
}

func (r *Runner) open(access *pb.AccountAccess, tokenOwner string, rules func() *policy.Rules) (carrier.Client, error) {
	connector, ok := r.connectors[access.GetConnector()]
	if !ok {
		return nil, fmt.Errorf("this executor has no connector %q", access.GetConnector())
	}
	tokens, err := tokenstore.New(r.service.Redis, tokenOwner, access.GetCredentials())
	if err != nil {
		return nil, err
	}
	return connector.Open(carrier.Account{
		ID: access.GetId(), BaseURL: access.GetBaseUrl(), Credentials: access.GetCredentials(),
		CycleStart: func(t time.Time) time.Time { return rules().CycleStart(t) },
	}, carrier.Env{
		HTTP: &http.Client{
			Transport:     pacedTransport{r.transport},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		Call: underPermit, Tokens: tokens,
	})
}

func newTransport() *http.Transport {
	// Only over HTTP/1 can a request that gets no permit be stopped by closing its connection.
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: time.Minute, Control: netguard.Control}).DialContext,
		TLSHandshakeTimeout:    time.Minute,
		DisableCompression:     true,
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
	var sentAt time.Time
	response, err := t.next.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) {
			if c.takePermit(ctx) != nil {
				_ = conn.Conn.Close()
			}
			sentAt = time.Now()
		},
	})))
	if err != nil {
		free()
		return nil, err
	}
	c.group.runner.meters.latency.Observe(time.Since(sentAt).Seconds())
	response.Body = &body{ReadCloser: response.Body, free: free}
	return response, nil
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

package rig

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// Link is a proxy in front of a server. It takes one fault at a time.
type Link struct {
	// Addr stands in for the server's.
	Addr  string
	t     testing.TB
	proxy *toxiproxy.Proxy
}

// NewLink starts one that ends with the test.
func NewLink(t testing.TB, server string) *Link {
	t.Helper()
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "link", "127.0.0.1:0", server)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return &Link{proxy.Listen, t, proxy}
}

// Point ends the connections, and sends new ones to another server.
func (l *Link) Point(server string) {
	require.NoError(l.t, l.proxy.Update(&toxiproxy.Proxy{Listen: l.Addr, Upstream: server, Enabled: true}))
}

// Cut lets nothing reach the server, and closes the connections.
func (l *Link) Cut() { l.add("timeout", "upstream", JSON{"timeout": 1}) }

// LoseReplies lets requests through, and drops what comes back.
func (l *Link) LoseReplies() { l.add("timeout", "downstream", JSON{"timeout": 0}) }

// Slow delays what comes back by about so long.
func (l *Link) Slow(by time.Duration) {
	l.add("latency", "downstream", JSON{"latency": by.Milliseconds(), "jitter": by.Milliseconds() / 4})
}

// Mend ends the fault. Connections that have lost data are closed.
func (l *Link) Mend() { require.NoError(l.t, l.proxy.Toxics.RemoveToxic(l.t.Context(), "fault")) }

func (l *Link) add(kind, stream string, attributes JSON) {
	toxic, err := json.Marshal(JSON{"name": "fault", "type": kind, "stream": stream, "attributes": attributes})
	require.NoError(l.t, err)
	_, err = l.proxy.Toxics.AddToxicJson(bytes.NewReader(toxic))
	require.NoError(l.t, err)
}

// Reroute restarts some processes with a new Link in place of a server's address.
func Reroute(t testing.TB, server string, processes ...*Process) *Link {
	t.Helper()
	link := NewLink(t, server)
	for _, p := range processes {
		for key, value := range p.Env {
			p.Env[key] = strings.ReplaceAll(value, server, link.Addr)
		}
		p.Stop()
		p.Start()
	}
	return link
}

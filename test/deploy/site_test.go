package deploy

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

// A container is a program of the simpoll image, as a manifest describes it.
type container struct {
	name    string
	command []string
	env     map[string]string
	// mounts are directories by their path in the container.
	mounts map[string]string
	// probes are URLs such as http://:7701/readyz.
	probes []string
	grace  time.Duration
}

// A site runs containers as processes, with every address moved to loopback.
type site struct {
	t      *testing.T
	client *http.Client
	// routes lead from an address that a container may dial, to the name and port of one that listens.
	routes map[string]string
	// loopback has the real address for each container's name and port.
	loopback map[string]string
}

func newSite(t *testing.T, client *http.Client) *site {
	return &site{t: t, client: client, routes: map[string]string{}, loopback: map[string]string{}}
}

func (s *site) listener(nameAndPort string) string {
	if s.loopback[nameAndPort] == "" {
		s.loopback[nameAndPort] = testenv.FreeAddr(s.t)
	}
	return s.loopback[nameAndPort]
}

var address = regexp.MustCompile(`[a-z0-9.-]*:\d+`)

func (s *site) rewrite(c *container, value string) string {
	if strings.HasPrefix(value, "redis") || strings.HasPrefix(value, "postgres") {
		return value // useStores has put a real server's URL here.
	}
	if strings.HasPrefix(value, "--broadcast-address=") {
		return "--broadcast-address=127.0.0.1"
	}
	for path, dir := range c.mounts {
		if before, after, found := strings.Cut(value, path); found && (before == "" || strings.HasSuffix(before, "=")) {
			return before + dir + after
		}
	}
	return address.ReplaceAllStringFunc(value, func(found string) string {
		if found[0] == ':' {
			return s.listener(c.name + found)
		}
		require.Contains(s.t, s.routes, found, "%s dials an address that leads nowhere", c.name)
		return s.listener(s.routes[found])
	})
}

// useStores stands real servers in for the bundled Redis and PostgreSQL, at which the URLs must point.
func (s *site) useStores(values map[string]string, prefix string) {
	for name, start := range map[string]func(testing.TB) string{"REDIS_URL": testenv.Redis, "POSTGRES_URL": testenv.Postgres} {
		bundled, err := url.Parse(values[prefix+name])
		require.NoError(s.t, err)
		require.Contains(s.t, s.routes, bundled.Host)
		values[prefix+name] = start(s.t)
	}
}

// pollsACard starts the containers in order, has a card read through the REST API at a URL, and stops them.
func (s *site) pollsACard(containers []*container, rest, token string) {
	t := s.t
	processes := make([]*rig.Process, len(containers))
	for i, c := range containers {
		if strings.HasPrefix(c.command[0], "simpoll-") {
			// On loopback the program would not insist on it.
			require.NotEqual(t, c.env["SIMPOLL_TLS_CERT_FILE"] != "", c.env["SIMPOLL_ALLOW_PLAINTEXT"] == "true", "%s needs TLS, or else leave to do without", c.name)
		}
		p := &rig.Process{Name: c.command[0], Env: map[string]string{}}
		for _, arg := range c.command[1:] {
			p.Args = append(p.Args, s.rewrite(c, arg))
		}
		for name, value := range c.env {
			p.Env[name] = s.rewrite(c, value)
		}
		processes[i] = rig.Launch(t, p)
		for _, probe := range c.probes {
			rig.Eventually(t, c.name+" to answer "+probe, func() bool {
				require.True(t, processes[i].Running(), "%s has ended", c.name)
				return answers(s.client, s.rewrite(c, probe))
			})
		}
	}

	api := &rig.Client{T: t, URL: s.forward(rest), Token: token}
	api.Eventually("control to be ready", func() bool { return answers(s.client, s.rewrite(&container{}, rest)+"/readyz") })
	api.Account("a", nil, simulator.Behaviour{})
	iccid := rig.NewICCIDs(1)[0]
	api.REST("POST /v1/iot-cards:batchUpsert", rig.JSON{"cards": []rig.JSON{{"iccid": iccid, "account": "a"}}})
	api.Eventually("the card to be read", func() bool { return api.REST("GET /v1/iot-cards/"+iccid, nil)["status"] == "CARD_STATUS_ACTIVE" })

	for i, c := range slices.Backward(containers) {
		began := time.Now()
		assert.Zero(t, processes[i].Stop(), c.name)
		assert.Less(t, time.Since(began), c.grace, c.name)
	}
}

// forward gives a plain URL for one in the site, whose certificate it checks.
func (s *site) forward(inside string) string {
	target, err := url.Parse(s.rewrite(&container{}, inside))
	require.NoError(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = s.client.Transport
	server := httptest.NewServer(proxy)
	s.t.Cleanup(server.Close)
	return server.URL
}

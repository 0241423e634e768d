package deploy

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
)

func TestTheTrialOverlayPollsACard(t *testing.T) {
	t.Parallel()
	m, s := newManifest(t, "trial"), newSite(t, http.DefaultClient)
	_, secrets := newSecrets(t)
	s.routes, m.data["simpoll"] = m.routes(), secrets
	s.useStores(secrets, "")
	s.pollsACard(m.containers(), "http://control:7701", secrets["ADMIN_TOKEN"])
}

// production has the Secrets and the ConfigMap that docs/deployment.md makes.
func production(t *testing.T, certs certificates, secrets map[string]string) *manifest {
	m := newManifest(t, "production")
	m.data["simpoll"], m.data["trusted"] = secrets, map[string]string{"ca.crt": read(t, certs.path("ca.crt"))}
	for _, name := range []string{"control", "worker", "nsqd"} {
		m.data[name+"-tls"] = map[string]string{"tls.crt": read(t, certs.path(name+".crt")), "tls.key": read(t, certs.path(name+".key"))}
	}
	return m
}

func redisWithTLS(t *testing.T, certs certificates) string {
	secure := testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(secure)
	server := testenv.RedisServer(t, "--tls-port", port, "--tls-auth-clients", "no",
		"--tls-cert-file", certs.path("worker.crt"), "--tls-key-file", certs.path("worker.key"))
	return (&url.URL{Scheme: "rediss", User: url.UserPassword("", server.Password()), Host: secure}).String()
}

func TestTheProductionOverlayPollsACardOverTLS(t *testing.T) {
	t.Parallel()
	certs := newCertificates(t)
	_, secrets := newSecrets(t, "REDIS_URL="+redisWithTLS(t, certs), "POSTGRES_URL="+testenv.Postgres(t))
	m, s := production(t, certs, secrets), newSite(t, certs.client(t))
	s.routes = m.routes()
	s.pollsACard(m.containers(), "https://control:7701", secrets["ADMIN_TOKEN"])
}

// Moving the addresses to loopback hides what this test checks.
func TestProductionPodsSuitTheirNames(t *testing.T) {
	t.Parallel()
	_, secrets := newSecrets(t)
	m := production(t, newCertificates(t), secrets)
	routes := m.routes()
	for _, c := range m.containers() {
		var names []string
		switch c.command[0] {
		case "nsqlookupd":
			continue
		case "nsqd":
			i := slices.IndexFunc(c.command, func(arg string) bool { return strings.HasPrefix(arg, "--broadcast-address=") })
			_, name, _ := strings.Cut(c.command[i], "=")
			assert.Equal(t, c.name+":4150", routes[name+":4150"])
			names = []string{name}
		case "simpoll-control":
			name, _, _ := net.SplitHostPort(strings.TrimPrefix(c.env["SIMPOLL_CONTROL"], "dns:///"))
			names = []string{name, "control.simpoll.svc", "control-grpc.simpoll.svc.cluster.local", "simpoll-metrics"}
		default:
			names = []string{"simpoll-metrics"}
			assert.NoFileExists(t, c.mounts["/etc/simpoll/secrets"]+"/SECRET_KEY", "only control may have it")
		}
		dir := c.mounts["/etc/simpoll/tls"]
		pair, err := tls.LoadX509KeyPair(dir+"/tls.crt", dir+"/tls.key")
		require.NoError(t, err)
		for _, name := range names {
			assert.NoError(t, pair.Leaf.VerifyHostname(name), c.name)
		}
	}
}

func TestAnExecutorHasTimeToHandBackItsCards(t *testing.T) {
	t.Parallel()
	m := newManifest(t, "base")
	_, m.data["simpoll"] = newSecrets(t)
	containers := m.containers()
	executor := containers[slices.IndexFunc(containers, func(c *container) bool { return c.command[0] == "simpoll-executor" })]
	own, err := time.ParseDuration(executor.env["SIMPOLL_SHUTDOWN_GRACE"])
	require.NoError(t, err)
	assert.GreaterOrEqual(t, executor.grace, own+10*time.Second)
}

func TestSecretsDifferEachTime(t *testing.T) {
	t.Parallel()
	_, first := newSecrets(t)
	_, second := newSecrets(t)
	for _, name := range []string{"ADMIN_TOKEN", "SERVICE_TOKEN", "SECRET_KEY", "REDIS_PASSWORD", "POSTGRES_PASSWORD"} {
		assert.NotEqual(t, first[name], second[name], name)
	}
}

func TestRenewedCertificatesKeepTheirAuthority(t *testing.T) {
	t.Parallel()
	certs := newCertificates(t)
	authority, leaf := read(t, certs.path("ca.crt")), read(t, certs.path("control.crt"))
	output(t, command(t, root+"deploy/new-certificates", string(certs)))
	assert.Equal(t, authority, read(t, certs.path("ca.crt")))
	assert.NotEqual(t, leaf, read(t, certs.path("control.crt")))
}

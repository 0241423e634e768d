package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"io"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/certs"
	"github.com/simpoll/simpoll/libs/localdb"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

func writeFile(t *testing.T, path string, content []byte) string {
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// selfSigned is a certificate for loopback, and its key.
func selfSigned(t *testing.T, serial int64) (cert, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: "simpoll"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	cert, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func postgresOnTLS(t *testing.T, cert, key []byte, caFile string) string {
	home := t.TempDir()
	postgres, err := localdb.StartPostgres(t.Context(), localdb.Options{Dir: home})
	require.NoError(t, err)
	t.Cleanup(postgres.Kill)
	address := postgres.URL()
	server := &rig.Rig{Env: map[string]string{"SIMPOLL_POSTGRES_URL": address}}
	found, err := filepath.Glob(filepath.Join(home, "*", "PG_VERSION"))
	require.NoError(t, err)
	require.Len(t, found, 1)
	dir := filepath.Dir(found[0])
	info, err := os.Stat(dir)
	require.NoError(t, err)
	for name, content := range map[string][]byte{"server.crt": cert, "server.key": key} {
		require.NoError(t, os.Chown(writeFile(t, filepath.Join(dir, name), content), int(info.Sys().(*syscall.Stat_t).Uid), -1))
	}
	sql(t, server, "ALTER SYSTEM SET ssl = on")
	sql(t, server, "SELECT pg_reload_conf()")
	return strings.Replace(address, "sslmode=disable", "sslmode=verify-full&sslrootcert="+caFile, 1)
}

func TestEveryLinkOnTLSAndEverySecretInAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := func(name, content string) string { return writeFile(t, filepath.Join(dir, name), []byte(content)) }
	cert, key := selfSigned(t, 1)
	renewedCert, renewedKey := selfSigned(t, 2)
	certFile, keyFile, caFile := file("tls.crt", string(cert)), file("tls.key", string(key)), file("ca.crt", string(cert)+string(renewedCert))

	redisAddr := testenv.FreeAddr(t)
	redis := testenv.RedisServer(t, "--tls-port", strings.Split(redisAddr, ":")[1], "--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-auth-clients", "no")
	lookupTCP, lookupHTTP := testenv.FreeAddr(t), testenv.FreeAddr(t)
	rig.Launch(t, &rig.Process{Name: "nsqlookupd", Args: []string{"--tcp-address", lookupTCP, "--http-address", lookupHTTP}})
	// nsqlookupd has no TLS of its own.
	lookupd := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: lookupHTTP}))
	pair, err := tls.X509KeyPair(cert, key)
	require.NoError(t, err)
	lookupd.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	lookupd.StartTLS()
	t.Cleanup(lookupd.Close)
	sim, err := simulator.New(simulator.Options{})
	require.NoError(t, err)
	carrier := httptest.NewTLSServer(sim)
	t.Cleanup(func() { sim.Close(); carrier.Close() })

	control := testenv.FreeAddr(t)
	env := map[string]string{
		"SIMPOLL_REDIS_URL_FILE":     file("redis", "rediss://:"+redis.Password()+"@"+redisAddr),
		"SIMPOLL_POSTGRES_URL_FILE":  file("postgres", postgresOnTLS(t, cert, key, caFile)),
		"SIMPOLL_ADMIN_TOKEN_FILE":   file("admin", rig.AdminToken+"\n"),
		"SIMPOLL_SERVICE_TOKEN_FILE": file("service", rig.ServiceToken),
		"SIMPOLL_SECRET_KEY_FILE":    file("key", rig.SecretKey),
		"SIMPOLL_TLS_CERT_FILE":      certFile, "SIMPOLL_TLS_KEY_FILE": keyFile, "SIMPOLL_TLS_CA_FILE": caFile,
		"SIMPOLL_GRPC_LISTEN": control, "SIMPOLL_CONTROL": control, "SIMPOLL_CONTROL_TLS": "true",
		"SIMPOLL_NSQLOOKUPD": lookupd.URL, "SIMPOLL_NSQ_TLS": "true",
		"SSL_CERT_FILE": file("carrier.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: carrier.Certificate().Raw}))),
	}
	rig.Launch(t, &rig.Process{Name: "nsqd", Args: []string{
		"--tcp-address", testenv.FreeAddr(t), "--http-address", "127.0.0.1:0", "--https-address", "127.0.0.1:0", "--data-path", t.TempDir(),
		"--broadcast-address", "127.0.0.1", "--lookupd-tcp-address", lookupTCP, "--tls-cert", certFile, "--tls-key", keyFile, "--tls-required", "true",
	}})
	trust, err := certs.Client(caFile)
	require.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}
	var rest string
	for _, name := range []string{"dispatcher", "executor", "control"} {
		p := &rig.Process{Name: "simpoll-" + name, HTTP: testenv.FreeAddr(t), Env: maps.Clone(env)}
		p.Env["SIMPOLL_HTTP_LISTEN"], rest = p.HTTP, p.HTTP
		rig.Launch(t, p)
		rig.Eventually(t, name+" to be ready", func() bool {
			response, err := client.Get("https://" + p.HTTP + "/readyz")
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
		code, _ := p.Probe("/readyz")
		assert.Equal(t, http.StatusBadRequest, code, "plain HTTP")
	}

	post := func(path string, body JSON) {
		data, err := json.Marshal(body)
		require.NoError(t, err)
		request, err := http.NewRequest(http.MethodPost, "https://"+rest+path, strings.NewReader(string(data)))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+rig.AdminToken)
		response, err := client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		require.Equal(t, http.StatusOK, response.StatusCode, string(text))
	}
	iccid := rig.NewICCIDs(1)[0]
	post("/v1/carrier-accounts", JSON{"id": "a", "connector": "http", "qps": 10, "base_url": carrier.URL, "credentials": sim.Credentials()})
	post("/v1/iot-cards:batchUpsert", JSON{"cards": []JSON{{"iccid": iccid, "account": "a"}}})
	cli := func(variables ...string) string {
		cmd := exec.Command(rig.Bin("simpoll"), "cards", "show", iccid, "--json")
		cmd.Env = append([]string{"SIMPOLL_CONTROL=" + control, "SIMPOLL_TOKEN_FILE=" + env["SIMPOLL_ADMIN_TOKEN_FILE"]}, variables...)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	rig.Eventually(t, "the card to be polled", func() bool {
		return strings.Contains(cli("SIMPOLL_CONTROL_TLS=true", "SIMPOLL_TLS_CA_FILE="+caFile), "status_read_at")
	})
	assert.Contains(t, cli("SIMPOLL_CONTROL_TLS=true"), "unknown authority")
	assert.Contains(t, cli(), "not available")

	serial := func(address string) int64 {
		conn, err := tls.Dial("tcp", address, trust)
		require.NoError(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	file("tls.crt", string(renewedCert))
	assert.EqualValues(t, 1, serial(rest), "halfway through a renewal")
	file("tls.key", string(renewedKey))
	rig.Eventually(t, "the renewed certificate", func() bool { return serial(rest) == 2 && serial(control) == 2 })
}

func TestAnNSQDWithoutTLSIsNotUsedInPlainText(t *testing.T) {
	r := start(t)
	dispatcher := r.Dispatchers[0]
	dispatcher.Kill()
	dispatcher.Env["SIMPOLL_NSQ_TLS"] = "true"
	dispatcher.Start()
	r.Eventually("the refusal", func() bool {
		_, why := dispatcher.Probe("/readyz")
		return strings.Contains(why, "does not offer TLS")
	})
}

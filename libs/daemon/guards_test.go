package daemon

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
)

func TestPlainTextNeedsLoopbackOrASetting(t *testing.T) {
	for _, address := range []string{":7700", "0.0.0.0:7700", "[::]:7700", "192.0.2.1:7700", "control.example:7700"} {
		assert.ErrorContains(t, new(Base).CheckListen(address), "SIMPOLL_ALLOW_PLAINTEXT", address)
		assert.NoError(t, (&Base{AllowPlaintext: true}).CheckListen(address))
		assert.NoError(t, (&Base{TLSCertFile: "tls.crt"}).CheckListen(address))
	}
	for _, address := range []string{"127.0.0.1:7700", "[::1]:7700", "localhost:7700"} {
		assert.NoError(t, new(Base).CheckListen(address))
	}
	assert.ErrorContains(t, (&Base{HTTPListen: ":7701"}).Validate(), "SIMPOLL_HTTP_LISTEN: :7701 is not loopback")
	assert.ErrorContains(t, (&Base{TLSKeyFile: "tls.key"}).Validate(), "must be set together")
}

func TestASecretComesFromAFile(t *testing.T) {
	var settings Base
	file := filepath.Join(t.TempDir(), "token")
	t.Setenv("SIMPOLL_POSTGRES_URL_FILE", file+".of-another-service")
	t.Setenv("SIMPOLL_SERVICE_TOKEN_FILE", file)
	require.ErrorContains(t, Load("", &settings), "SIMPOLL_SERVICE_TOKEN_FILE: open")

	require.NoError(t, os.WriteFile(file, []byte("sesame\n"), 0o600))
	require.NoError(t, Load("", &settings))
	assert.Equal(t, "sesame", settings.ServiceToken)

	t.Setenv("SIMPOLL_SERVICE_TOKEN", "other")
	assert.ErrorContains(t, Load("", &settings), "both set")
}

func TestAServiceIsNotReadyBeforeItHasStarted(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s, err := Start(ctx, Base{RedisURL: testenv.Redis(t), HTTPListen: "127.0.0.1:0"})
	require.NoError(t, err)
	defer s.Close()
	defer stop()
	assert.HTTPError(t, s.Mux.ServeHTTP, http.MethodGet, "/readyz", nil)
	require.True(t, s.AwaitRedis(ctx))
	assert.HTTPSuccess(t, s.Mux.ServeHTTP, http.MethodGet, "/readyz", nil)
}

func TestASlowBodyIsCutOffButASlowReplyIsNot(t *testing.T) {
	const patience = 300 * time.Millisecond
	server := httptest.NewServer(impatient(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err != nil || !Sleep(r.Context(), 2*patience) {
			w.WriteHeader(http.StatusBadRequest)
		}
	}), patience))
	defer server.Close()
	post := func(length int, send func(net.Conn)) int {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		require.NoError(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\nx", length)
		go send(conn)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	assert.Equal(t, http.StatusOK, post(1, func(net.Conn) {}))
	assert.Equal(t, http.StatusBadRequest, post(2, func(net.Conn) {}))
	assert.Equal(t, http.StatusBadRequest, post(100, func(conn net.Conn) {
		for err := error(nil); err == nil; time.Sleep(patience / 3) {
			_, err = conn.Write([]byte("x"))
		}
	}))
}

package console

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var built = fstest.MapFS{
	indexPath:                    {Data: []byte(`<meta nonce="` + nonceMark + `">`)},
	"static/app/assets/app-1.js": {Data: []byte(strings.Repeat("run();", 1000))},
}

func ask(files fstest.MapFS, method, path string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", "gzip")
	handler(files).ServeHTTP(reply, request)
	return reply
}

func TestEachPageHasItsOwnNonce(t *testing.T) {
	seen := map[string]bool{}
	for _, path := range []string{"/", "/cards/89860400000000000011", "/settings/tokens"} {
		reply := ask(built, http.MethodGet, path)
		require.Equal(t, http.StatusOK, reply.Code)
		policy := reply.Header().Get("Content-Security-Policy")
		nonce := regexp.MustCompile(`'nonce-(\w+)'`).FindStringSubmatch(policy)[1]
		assert.Equal(t, `<meta nonce="`+nonce+`">`, reply.Body.String())
		assert.NotContains(t, policy, "unsafe")
		assert.Equal(t, "no-store", reply.Header().Get("Cache-Control"))
		seen[nonce] = true
	}
	assert.Len(t, seen, 3)
}

func TestAssetsAreCompressedAndCached(t *testing.T) {
	reply := ask(built, http.MethodGet, "/assets/app-1.js")
	require.Equal(t, http.StatusOK, reply.Code)
	assert.Equal(t, "gzip", reply.Header().Get("Content-Encoding"))
	assert.Contains(t, reply.Header().Get("Content-Type"), "javascript")
	assert.Contains(t, reply.Header().Get("Cache-Control"), "immutable")
}

func TestOnlyPagesFallBack(t *testing.T) {
	for _, path := range []string{"/v1/nothing", "/assets/gone.js", "/assets/"} {
		reply := ask(built, http.MethodGet, path)
		assert.Equal(t, http.StatusNotFound, reply.Code, path)
		assert.Empty(t, reply.Header().Get("Cache-Control"), path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, ask(built, http.MethodPost, "/").Code)
}

func TestABinaryWithoutTheConsoleSaysHowToGetIt(t *testing.T) {
	reply := ask(fstest.MapFS{}, http.MethodGet, "/")
	assert.Equal(t, http.StatusNotFound, reply.Code)
	assert.Contains(t, reply.Body.String(), "make build")
}

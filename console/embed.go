// Package console serves the operator console, which is embedded in the binary.
package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

// `make console` writes static/app. The page beside it keeps the folder from being empty.
//
//go:embed all:static
var static embed.FS

const (
	indexPath   = "static/app/index.html"
	unbuiltPath = "static/unbuilt.html"

	// nonceMark stands for the reply's nonce, here and in the built page.
	// Ant Design writes its style sheets at run time, and signs them with it.
	nonceMark = "CSP_NONCE"
	policy    = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + nonceMark + "'; " +
		"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Handler serves the console, or a page that says how to get it if the binary was built without it.
func Handler() http.Handler { return handler(static) }

func handler(files fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/", http.NotFoundHandler())
	mux.Handle("GET /assets/", assets(files))
	mux.Handle("GET /", page(files))
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		mux.ServeHTTP(w, r)
	}))
}

// assets may be cached for good: each name holds a hash of the content.
func assets(files fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := "static/app" + r.URL.Path
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		http.ServeFileFS(w, r, files, name)
	}
}

// page answers every other path, so that deep links work.
func page(files fs.FS) http.HandlerFunc {
	status := http.StatusOK
	html, err := fs.ReadFile(files, indexPath)
	if err != nil {
		status = http.StatusNotFound
		html, _ = static.ReadFile(unbuiltPath) // committed, so always embedded
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		nonce := rand.Text()
		w.Header().Set("Content-Security-Policy", strings.Replace(policy, nonceMark, nonce, 1))
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = w.Write(bytes.ReplaceAll(html, []byte(nonceMark), []byte(nonce)))
	}
}

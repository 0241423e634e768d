package daemon

import (
	"io"
	"net/http"
	"time"
)

// BodyPatience is how long a caller may leave a request's body standing still.
const BodyPatience = 30 * time.Second

// A body earns a second more for each of these that arrive, so that a trickle cannot last.
const slowestBytesPerSecond = 1 << 10

// impatient ends requests whose bodies stand still or trickle.
func impatient(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			body := &timedBody{ReadCloser: r.Body, conn: http.NewResponseController(w), patience: patience, credit: patience}
			// This one is for a body that the handler leaves to the server to read.
			_ = body.conn.SetReadDeadline(time.Now().Add(patience))
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

type timedBody struct {
	io.ReadCloser
	conn             *http.ResponseController
	patience, credit time.Duration
	err              error
}

func (b *timedBody) Read(into []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	began := time.Now()
	_ = b.conn.SetReadDeadline(began.Add(b.credit)) // It fails only if the connection has, and then so does the read.
	n, b.err = b.ReadCloser.Read(into)
	b.credit = min(b.patience, b.credit-time.Since(began)+time.Duration(n)*time.Second/slowestBytesPerSecond)
	if b.err == io.EOF { //nolint:errorlint // A reader gives it bare.
		_ = b.conn.SetReadDeadline(time.Time{}) // The reply may take as long as it needs.
	}
	return n, b.err
}

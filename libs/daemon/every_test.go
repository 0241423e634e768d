package daemon

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
)

func TestLivenessFailsForAStuckLoopAndNotForAMissingDependency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Service{panics: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "panics"}, []string{"loop"})}
		ctx, stop := context.WithCancel(t.Context())
		liveAfter := func(d time.Duration) *httptest.ResponseRecorder {
			time.Sleep(d)
			reply := httptest.NewRecorder()
			s.live.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/healthz", nil))
			return reply
		}
		s.Every(ctx, "waiting", time.Second, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		assert.Equal(t, http.StatusOK, liveAfter(time.Hour).Code)

		deadlock := make(chan error)
		s.Every(ctx, "deadlocked", time.Second, func(context.Context) error { return <-deadlock })
		assert.Contains(t, liveAfter(stuckAfter+time.Second).Body.String(), "deadlocked: stuck")
		stop()
		close(deadlock)
		s.loops.Wait()
	})
}

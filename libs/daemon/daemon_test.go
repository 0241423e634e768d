package daemon

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALoopThatPanicsIsCountedAndRestarted(t *testing.T) {
	var log bytes.Buffer
	s, err := Start(t.Context(), Base{RedisURL: "redis://127.0.0.1:1", HTTPListen: "127.0.0.1:0", Log: zerolog.New(&log)})
	require.NoError(t, err)
	defer s.Close()
	runs := 0
	s.Supervise(t.Context(), "account", func(context.Context) {
		if runs++; runs == 1 {
			panic("out of cheese")
		}
	})
	assert.Equal(t, 2, runs)
	assert.Equal(t, 1.0, testutil.ToFloat64(s.panics))
	assert.Contains(t, log.String(), "out of cheese")
}

func TestRepeatedErrorsDoNotFloodTheLog(t *testing.T) {
	var log bytes.Buffer
	trouble := NewTrouble(zerolog.New(&log), "calling")
	for range 1000 {
		trouble.Note(t.Context(), errors.New("down"))
		trouble.Note(t.Context(), nil)
	}
	assert.Equal(t, 2, strings.Count(log.String(), "\n"))
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	settings := struct {
		Base
		Lease time.Duration `koanf:"lease"`
		NSQD  []string      `koanf:"nsqd"`
	}{Base: Base{LogLevel: "info"}}
	file := filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(file, []byte("lease: 5s\nredis_url: redis://file\nnsqd: [x:1, y:1, z:1]\n"), 0o600))
	t.Setenv("SIMPOLL_NSQD", "a:1,b:2")
	t.Setenv("SIMPOLL_REDIS_URL", "")
	t.Setenv("SIMPOLL_OF_ANOTHER_SERVICE", "x")
	require.NoError(t, Load(file, &settings))
	assert.Equal(t, 5*time.Second, settings.Lease)
	assert.Equal(t, []string{"a:1", "b:2"}, settings.NSQD)
	assert.Equal(t, Base{RedisURL: "redis://file", LogLevel: "info"}, settings.Base)
}

package deploy

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheComposeFilePollsACard(t *testing.T) {
	t.Parallel()
	file, secrets := newSecrets(t)
	var project struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Ports       []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	config := output(t, command(t, tool(t, "docker-compose"), "--file", root+"compose.yaml", "--env-file", file, "config", "--format", "json"))
	require.NoError(t, json.Unmarshal([]byte(config), &project))

	s := newSite(t, http.DefaultClient)
	for _, route := range []string{"control:7700", "control:7701", "nsqd:4150", "redis:6379", "postgres:5432"} {
		name, _, _ := strings.Cut(route, ":")
		require.Contains(t, project.Services, name)
		s.routes[route] = route
	}
	control := project.Services["control"].Environment
	s.useStores(control, "SIMPOLL_")
	var containers []*container
	for _, name := range []string{"nsqd", "control", "dispatcher", "executor"} {
		service := project.Services[name]
		if service.Environment["SIMPOLL_REDIS_URL"] == secrets["REDIS_URL"] {
			service.Environment["SIMPOLL_REDIS_URL"] = control["SIMPOLL_REDIS_URL"]
		}
		containers = append(containers, &container{
			name: name, command: service.Command, env: service.Environment, mounts: map[string]string{"/tmp": t.TempDir()}, grace: 10 * time.Second,
		})
	}
	s.pollsACard(containers, "http://control:7701", secrets["ADMIN_TOKEN"])

	for name, service := range project.Services {
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, "%s has no TLS", name)
		}
	}
}

func TestComposeHasNoDefaultSecrets(t *testing.T) {
	t.Parallel()
	empty := write(t, t.TempDir(), "empty.env", "")
	said, err := command(t, tool(t, "docker-compose"), "--file", root+"compose.yaml", "--env-file", empty, "config").CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(said), "deploy/new-secrets")
}

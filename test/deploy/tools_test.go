// Package deploy checks deploy/, the Compose file and the release scripts, with no container engine.
package deploy

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const root = "../../"

// tool is the path of a program that `make deploy-tools` provides.
func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(root + ".tools/bin/" + name)
	require.NoError(t, err)
	require.FileExists(t, path, "run make deploy-tools first")
	return path
}

// command sees nothing of the developer's environment, such as a real cluster or database.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &complaints)
	return string(out)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// newSecrets runs deploy/new-secrets, and gives the file and its values.
func newSecrets(t *testing.T, env ...string) (path string, values map[string]string) {
	cmd := command(t, root+"deploy/new-secrets")
	cmd.Env = append(cmd.Env, env...)
	text, values := output(t, cmd), map[string]string{}
	for line := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(line, "=")
		values[name] = value
	}
	return write(t, t.TempDir(), "simpoll.env", text), values
}

// certificates is a directory that deploy/new-certificates has filled.
type certificates string

func newCertificates(t *testing.T) certificates {
	dir := t.TempDir()
	output(t, command(t, root+"deploy/new-certificates", dir))
	return certificates(dir)
}

func (c certificates) path(name string) string { return filepath.Join(string(c), name) }

func (c certificates) client(t *testing.T) *http.Client {
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(read(t, c.path("ca.crt")))))
	return &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// answers reports whether a GET gives 200.
func answers(client *http.Client, url string) bool {
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

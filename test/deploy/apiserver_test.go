package deploy

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/testenv"
	"github.com/simpoll/simpoll/test/rig"
)

// serve runs a tool until the test ends.
func serve(t *testing.T, name string, args ...string) {
	program, err := filepath.Rel(rig.Bin(""), tool(t, name))
	require.NoError(t, err)
	rig.Launch(t, &rig.Process{Name: program, Args: args})
}

// startAPIServer starts one on loopback, with no nodes, and gives a kubectl for it.
func startAPIServer(t *testing.T) (kubectl func(args ...string) *exec.Cmd) {
	certs, dir, token := newCertificates(t), t.TempDir(), rand.Text()
	etcd, peer, api := "http://"+testenv.FreeAddr(t), "http://"+testenv.FreeAddr(t), testenv.FreeAddr(t)
	serve(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	host, port, _ := net.SplitHostPort(api)
	serve(t, "kube-apiserver", "--etcd-servers", etcd, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--tls-cert-file", certs.path("control.crt"), "--tls-private-key-file", certs.path("control.key"),
		"--token-auth-file", write(t, dir, "tokens", token+",test,1,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://"+api, "--service-account-key-file", certs.path("worker.crt"),
		"--service-account-signing-key-file", certs.path("worker.key"))
	client := certs.client(t)
	rig.Eventually(t, "the API server", func() bool { return answers(client, "https://"+api+"/readyz") })
	return func(args ...string) *exec.Cmd {
		return command(t, tool(t, "kubectl"), append([]string{
			"--kubeconfig", os.DevNull, "--cache-dir", filepath.Join(dir, "cache"),
			"--server", "https://" + api, "--certificate-authority", certs.path("ca.crt"), "--token", token,
		}, args...)...)
	}
}

func TestAnAPIServerAcceptsEveryOverlay(t *testing.T) {
	kubectl := startAPIServer(t)
	output(t, kubectl("apply", "--filename", root+"deploy/k8s/namespace.yaml"))
	dryRun := func(manifest string) (string, error) {
		// A workload whose pods would break the namespace's Pod Security level gets only a warning.
		cmd := kubectl("apply", "--server-side", "--dry-run=server", "--warnings-as-errors", "--namespace", "simpoll", "--filename", "-")
		cmd.Stdin = strings.NewReader(manifest)
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	overlays, err := filepath.Glob(root + "deploy/k8s/*/kustomization.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, overlays)
	for _, path := range overlays {
		said, err := dryRun(render(t, filepath.Base(filepath.Dir(path))))
		assert.NoError(t, err, "%s: %s", path, said)
	}

	good := render(t, "production")
	for _, fault := range []struct{ right, wrong, complaint string }{
		{"minReadySeconds", "minReadySecs", "minReadySecs"},
		{"runAsNonRoot: true", "runAsNonRoot: false", `PodSecurity "restricted`},
	} {
		said, err := dryRun(strings.Replace(good, fault.right, fault.wrong, 1))
		assert.Error(t, err, fault.wrong)
		assert.Contains(t, said, fault.complaint)
	}
}

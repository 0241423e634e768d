package dev

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/libs/simulator"
)

func TestDemoHasTenThousandCardsOnEveryFormat(t *testing.T) {
	var connectors []string
	iccids := map[string]bool{}
	for _, p := range plans {
		connectors = append(connectors, p.connector)
		for i := range p.cards {
			iccids[p.iccid(i)] = true
		}
	}
	assert.ElementsMatch(t, simulator.Formats(), connectors)
	assert.Equal(t, 10_000, len(iccids)) //nolint:testifylint // Len would print them all.
}

func TestATakenPortIsAvoidedUnlessItWasAskedFor(t *testing.T) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	require.NoError(t, err)
	defer listener.Close()
	taken := listener.Addr().String()

	address, err := listenAddress(&daemon.Base{}, "", taken)
	require.NoError(t, err)
	assert.NotEqual(t, taken, address)
	_, err = listenAddress(&daemon.Base{}, taken, anyLoopbackPort)
	assert.ErrorContains(t, err, "in use")
}

func TestDataDirKeepsItsSecretsAndIsUsedOnce(t *testing.T) {
	root := t.TempDir()
	first, err := openDataDir(root, "")
	require.NoError(t, err)
	_, err = openDataDir(root, "intruder")
	require.ErrorContains(t, err, "another simpoll dev")
	first.close()

	second, err := openDataDir(root, "")
	require.NoError(t, err)
	assert.Equal(t, first.adminToken, second.adminToken)
	second.close()

	third, err := openDataDir(root, "given")
	require.NoError(t, err)
	defer third.close()
	assert.Equal(t, []string{"given", first.serviceToken, first.secretKey}, []string{third.adminToken, third.serviceToken, third.secretKey})
	for _, name := range []string{adminTokenFile, "service-token", "secret-key"} {
		info, err := os.Stat(third.path(name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestPlainTextBeyondLoopbackIsRefused(t *testing.T) {
	err := Run(t.Context(), Options{Dir: t.TempDir(), GRPCListen: "192.0.2.1:7700"}, nil)
	assert.ErrorContains(t, err, "SIMPOLL_ALLOW_PLAINTEXT")
}

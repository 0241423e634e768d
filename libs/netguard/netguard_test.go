package netguard_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simpoll/simpoll/libs/netguard"
)

// The guard is called with text alone. Nothing is dialled.
func TestOnlyLinkLocalAddressesAreRefused(t *testing.T) {
	for _, host := range []string{"169.254.0.1", "169.254.255.255", "::ffff:169.254.7.7", "fe80::1", "FE80::1%eth0", "febf::1", "224.0.0.9", "ff02::1"} {
		assert.ErrorIs(t, netguard.CheckHost(host), netguard.ErrLinkLocal, host)
		assert.ErrorIs(t, netguard.Control("tcp", net.JoinHostPort(host, "80"), nil), netguard.ErrLinkLocal, host)
	}
	for _, host := range []string{"127.0.0.1", "::1", "10.0.0.1", "169.253.255.255", "169.255.0.0", "2001:db8::1", "example.com"} {
		assert.NoError(t, netguard.CheckHost(host), host)
		assert.NoError(t, netguard.Control("tcp", net.JoinHostPort(host, "80"), nil), host)
	}
}

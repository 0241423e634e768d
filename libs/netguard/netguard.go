// Package netguard keeps the URLs that users give from reaching link-local
// addresses, where clouds serve a machine's own credentials.
package netguard

import (
	"errors"
	"net"
	"net/netip"
	"syscall"
)

// ErrLinkLocal refuses an address.
var ErrLinkLocal = errors.New("link-local addresses are not allowed")

// CheckHost refuses a host that is a link-local address. A name passes: Control judges what it resolves to.
func CheckHost(host string) error {
	address, err := netip.ParseAddr(host)
	if err == nil && (address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast()) {
		return ErrLinkLocal
	}
	return nil
}

// Control is a net.Dialer's. It sees each address after its name is resolved, and before it is dialled.
func Control(_, address string, _ syscall.RawConn) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	return CheckHost(host)
}

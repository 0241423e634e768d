package dev

import (
	"cmp"
	"net"

	"github.com/simpoll/simpoll/libs/daemon"
)

const anyLoopbackPort = "127.0.0.1:0"

// listenAddress is the wanted address, which must be free, with a port of 0 filled in.
// If none is wanted it is the usual one, or any free one when that is taken.
func listenAddress(base *daemon.Base, wanted, usual string) (string, error) {
	if err := base.CheckListen(cmp.Or(wanted, usual)); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", cmp.Or(wanted, usual))
	if err != nil && wanted == "" {
		listener, err = net.Listen("tcp", anyLoopbackPort)
	}
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// dialAddress is where this machine reaches a listenAddress.
func dialAddress(listen string) string {
	if host, port, _ := net.SplitHostPort(listen); net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

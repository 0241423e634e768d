package dev

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/simpoll/simpoll/libs/simulator"
)

// Carrier is a simulator that is being served.
type Carrier struct {
	*simulator.Simulator
	// URL is the base URL for its account.
	URL    string
	server *http.Server
}

// StartCarrier serves a simulator. The address must be on loopback, as its controls ask for no credentials.
func StartCarrier(listen string, options simulator.Options) (*Carrier, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil || !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback address and port, such as 127.0.0.1:7710", listen)
	}
	sim, err := simulator.New(options)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		sim.Close()
		return nil, err
	}
	c := &Carrier{Simulator: sim, URL: "http://" + listener.Addr().String(), server: &http.Server{Handler: sim, ReadHeaderTimeout: 10 * time.Second}}
	go func() { _ = c.server.Serve(listener) }() // It ends at Close.
	return c, nil
}

// Close hangs up on all callers.
func (c *Carrier) Close() error {
	c.Simulator.Close()
	return c.server.Close()
}

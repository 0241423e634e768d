package localdb

import (
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// The system gives out none of these by itself, so one stays free while its server starts or restarts.
const firstPort, ports = 10_000, 20_000

var (
	portOffset = rand.IntN(ports)
	portsTried atomic.Int64
)

// FreePort is a loopback port on which nothing listens just now, and which no
// recent call has returned.
func FreePort() (port int, err error) {
	for range 100 {
		port = firstPort + (portOffset+int(portsTried.Add(1)))%ports
		var listener *net.TCPListener
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host), Port: port}); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

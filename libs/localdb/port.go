package localdb

import (
	"net"
	"slices"
	"sync"
)

// recentPorts have been given out, and may be about to be bound.
var recentPorts struct {
	sync.Mutex
	ring [256]int
	next uint8
}

// FreePort is a loopback port on which nothing listens just now, and which no
// recent call has returned.
func FreePort() (int, error) {
	recentPorts.Lock()
	defer recentPorts.Unlock()
	for {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
		if err != nil {
			return 0, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		listener.Close()
		if !slices.Contains(recentPorts.ring[:], port) {
			recentPorts.ring[recentPorts.next] = port
			recentPorts.next++
			return port, nil
		}
	}
}

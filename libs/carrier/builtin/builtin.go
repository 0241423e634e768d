// Package builtin lists the connectors that come with simpoll.
package builtin

import (
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/gateway"
)

// Connectors returns a new slice, to which a caller may add its own.
func Connectors() []carrier.Connector {
	return []carrier.Connector{
		gateway.Connector{},
	}
}

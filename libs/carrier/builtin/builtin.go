// Package builtin lists the connectors that come with simpoll.
package builtin

import (
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/gateway"
	"github.com/simpoll/simpoll/libs/carrier/jasper"
	"github.com/simpoll/simpoll/libs/carrier/once"
	"github.com/simpoll/simpoll/libs/carrier/onelink"
	"github.com/simpoll/simpoll/libs/carrier/soracom"
	"github.com/simpoll/simpoll/libs/carrier/telecom"
	"github.com/simpoll/simpoll/libs/carrier/unicom"
)

// Connectors returns a new slice, to which a caller may add its own.
func Connectors() []carrier.Connector {
	return []carrier.Connector{
		gateway.Connector{},
		onelink.Connector{},
		unicom.Connector{},
		telecom.Connector{},
		jasper.Connector{},
		once.Connector{},
		soracom.Connector{},
	}
}

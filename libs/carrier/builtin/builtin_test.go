package builtin_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/builtin"
	"github.com/simpoll/simpoll/libs/carrier/carriertest"
	"github.com/simpoll/simpoll/libs/simulator"
)

var traits = map[string]carriertest.Traits{
	"http":    {BadCredentials: carrier.CredentialsRefused, UnknownCard: carrier.Final},
	"onelink": {BadCredentials: carrier.LoginRefused, UnknownCard: carrier.Final},
	"unicom":  {BadCredentials: carrier.Unavailable, UnknownCard: carrier.Rejected},
	"telecom": {BadCredentials: carrier.CredentialsRefused, UnknownCard: carrier.Rejected},
	"jasper":  {BadCredentials: carrier.CredentialsRefused, UnknownCard: carrier.Final},
	"soracom": {BadCredentials: carrier.LoginRefused, UnknownCard: carrier.Final, Lacks: []card.Status{card.StatusInventory}},
	"1nce": {
		BadCredentials: carrier.LoginRefused, UnknownCard: carrier.Final,
		Lacks: []card.Status{card.StatusTestReady, card.StatusInventory, card.StatusTerminated},
	},
}

func TestConformance(t *testing.T) {
	var names []string
	for _, connector := range builtin.Connectors() {
		name := connector.Spec().Name
		names = append(names, name)
		t.Run(name, func(t *testing.T) { carriertest.Conform(t, connector, traits[name]) })
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(traits)), names)
	require.ElementsMatch(t, simulator.Formats(), names)
}

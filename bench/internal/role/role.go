// Package role lets the benchmark's own program be its child processes: the
// three services, with one more connector, and the peers.
package role

import (
	"context"
	"os"

	"github.com/simpoll/simpoll/bench/internal/fleet"
	"github.com/simpoll/simpoll/bench/internal/peer"
	"github.com/simpoll/simpoll/bench/internal/riverpeer"
	"github.com/simpoll/simpoll/bench/internal/tally"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/carrier"
	"github.com/simpoll/simpoll/libs/carrier/builtin"
	"github.com/simpoll/simpoll/libs/daemon"
	"github.com/simpoll/simpoll/services/control"
	"github.com/simpoll/simpoll/services/dispatcher"
	"github.com/simpoll/simpoll/services/executor"
)

// Variable names a process's role.
const Variable = "BENCH_ROLE"

// The roles.
const (
	Control    = "control"
	Dispatcher = "dispatcher"
	Executor   = "executor"
	River      = "river"
	Loop       = "loop"
)

// Instant is the connector of the in-process carrier.
const Instant = "instant"

// Play runs the process's role to its end, and reports whether it has one.
func Play() bool {
	switch name := os.Getenv(Variable); name {
	case Control:
		config := control.DefaultConfig()
		config.Connectors = append(builtin.Connectors(), instant{tally: tally.Serve()})
		daemon.Main(name, config, control.Run)
	case Executor:
		config := executor.DefaultConfig()
		config.Connectors = append(builtin.Connectors(), instant{tally: tally.Serve()})
		daemon.Main(name, config, executor.Run)
	case Dispatcher:
		tally.Serve()
		daemon.Main(name, dispatcher.DefaultConfig(), dispatcher.Run)
	case River:
		peer.Main(riverpeer.Open)
	case Loop:
		peer.Main(peer.OpenLoop)
	default:
		return false
	}
	return true
}

// instant is a connector and its client. It reads a card's usage, which never changes.
type instant struct {
	tally *tally.Tally
	env   carrier.Env
}

func (instant) Spec() carrier.Spec {
	return carrier.Spec{
		Name: Instant, Title: "In-process carrier", Reads: carrier.OneCall(1, card.CheckUsage),
		// An account needs a base URL, though this one is never called.
		Defaults: carrier.Defaults{BaseURL: "http://127.0.0.1", BatchSize: 1},
	}
}

func (c instant) Open(_ carrier.Account, env carrier.Env) (carrier.Client, error) {
	return &instant{c.tally, env}, nil
}

func (c *instant) Read(ctx context.Context, _ card.Check, cards []carrier.Card) ([]carrier.Result, error) {
	results := []carrier.Result{{ICCID: cards[0].ICCID}}
	err := c.env.Call(ctx, func() error {
		c.tally.Call(cards[0].ICCID)
		results[0].Values.SetUsage(fleet.UsedBytes(fleet.Number(cards[0].ICCID)))
		return nil
	})
	return results, err
}

func (*instant) Send(context.Context, carrier.Command) error {
	return &carrier.Error{Kind: carrier.Final, Message: "this carrier takes no commands"}
}

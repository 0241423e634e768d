// Package topology runs the built programs on the ways of deploying Redis, NSQ
// and the services, and on stores that lose data, fill up or go away.
package topology

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/simulator"
	"github.com/simpoll/simpoll/test/rig"
)

type JSON = rig.JSON

const qps = 20

// A fleet is an account with a few cards whose usage is polled every second.
type fleet struct {
	*rig.Account
	iccids []string
}

func newFleet(r *rig.Rig, id string) fleet {
	account := r.Account(id, JSON{"qps": qps, "guard_ms": 200}, simulator.Behaviour{})
	r.Config(JSON{"account": id, "carddata_check_interval": 1})
	return fleet{account, account.Add(8)}
}

// use changes every card's usage at the carrier, to a figure that it has not had.
func (f fleet) use() (figure int64) {
	figure = time.Now().UnixMicro()
	for _, iccid := range f.iccids {
		f.UpdateCard(iccid, func(c *simulator.Card) { c.UsedBytes = figure })
	}
	return figure
}

func (f fleet) awaitStored(api *rig.Client, figure int64) {
	api.T.Helper()
	for _, iccid := range f.iccids {
		api.Eventually(fmt.Sprintf("the usage of %s in %s", iccid, f.ID), func() bool {
			stored, err := api.GetCard(api.T.Context(), &pb.CardRef{Iccid: iccid})
			return err == nil && stored.GetUsedBytes() == figure
		})
	}
}

// works shows that a change at the carrier reaches PostgreSQL for every card, and that the limit has held so far.
func (f fleet) works(api *rig.Client) {
	api.T.Helper()
	f.awaitStored(api, f.use())
	assert.LessOrEqual(api.T, f.Record().Rate().Most, qps)
}

// carryOut has a card stopped or resumed, and waits for the confirmation.
func carryOut(t *testing.T, api *rig.Client, iccid, action string) {
	t.Helper()
	id := api.REST("POST /v1/iot-cards/"+iccid+":"+action, JSON{})["id"].(string)
	require.Equal(t, pb.CommandState_COMMAND_STATE_CONFIRMED, api.AwaitCommand(id).GetState())
}

// awaitStall waits until the stats blame a stall on something.
func awaitStall(r *rig.Rig, account, cause string) {
	r.T.Helper()
	r.Eventually("a stall for this cause: "+cause, func() bool {
		stats, err := r.GetPollingStats(r.T.Context(), &pb.GetPollingStatsRequest{Account: account})
		return err == nil && stats.GetAccounts()[0].GetState() == pb.AccountState_ACCOUNT_STATE_STALLED &&
			strings.Contains(stats.GetAccounts()[0].GetCause(), cause)
	})
}

// startImpatient shortens the time that work may make no call before that counts as a stall.
func startImpatient(t *testing.T, options rig.Options) *rig.Rig {
	r := rig.Start(t, options)
	r.Set("polling.gateway.wait_timeout_seconds", "1")
	r.Set("polling.task.step_timeout_seconds", "2")
	return r
}

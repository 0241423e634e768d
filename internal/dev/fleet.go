package dev

import (
	"fmt"
	"time"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

// A plan is one of the demo's accounts. The figures are made up, and sized so
// that the first sweep takes up to three minutes and later ones fit the quota.
type plan struct {
	connector   string
	iccidPrefix string
	cards       int
	// qps is also the limit that the simulator enforces.
	qps       int
	batchSize int32
	latency   time.Duration
}

// The first plan's carrier knows any ICCID. The others know only their own cards.
var plans = []plan{
	{"http", "899900", 3200, 15, 20, 20 * time.Millisecond},
	{"unicom", "898606", 4000, 2, 50, 150 * time.Millisecond},
	{"onelink", "898604", 900, 20, 1, 80 * time.Millisecond},
	{"telecom", "898611", 400, 10, 1, 120 * time.Millisecond},
	{"jasper", "890117", 450, 5, 1, 60 * time.Millisecond},
	{"1nce", "898828", 400, 10, 1, 50 * time.Millisecond},
	{"soracom", "898110", 650, 10, 20, 100 * time.Millisecond},
}

func (p plan) account() string { return "demo-" + p.connector }

func (p plan) iccid(i int) string { return fmt.Sprintf("%s77%012d", p.iccidPrefix, i+1) }

// carrierCard is the i-th card as its carrier has it at first.
func (p plan) carrierCard(i int) simulator.Card {
	c := simulator.NewCard(p.iccid(i))
	if i%25 == 24 {
		c.Status = card.StatusSuspended
	}
	return c
}

// input is the i-th card as an operator would import it.
func (p plan) input(i int) *pb.CardInput {
	input := &pb.CardInput{Iccid: p.iccid(i), Account: p.account(), Msisdn: new(p.carrierCard(i).MSISDN), Category: new("meter")}
	switch i % 10 {
	case 0:
		input.Category, input.UsageLimitBytes = new("vehicle"), new(int64(512<<20))
	case 1, 2:
		input.Category = new("payment")
	}
	return input
}

func demoConfigs() []*pb.PollingConfig {
	const minute = int32(60)
	return []*pb.PollingConfig{
		{
			Name: new("Demo: suspended cards change little"), Priority: new(int32(10)), CardCondition: pb.CardCondition_CARD_CONDITION_SUSPENDED.Enum(),
			CardStatusCheckInterval: new(10 * minute), CarddataCheckInterval: new(60 * minute),
		},
		{
			Name: new("Demo: vehicles use data fast"), Priority: new(int32(20)), Category: new("vehicle"),
			CarddataCheckInterval: new(minute), PackageCheckInterval: new(30 * minute),
		},
		{Name: new("Demo: payment terminals must be verified"), Priority: new(int32(30)), Category: new("payment"), RealnameCheckInterval: new(30 * minute)},
		{Name: new("Demo: every card"), Priority: new(int32(50)), CardStatusCheckInterval: new(3 * minute), CarddataCheckInterval: new(3 * minute)},
	}
}

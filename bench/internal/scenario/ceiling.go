package scenario

import (
	"context"
	"fmt"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/bench/internal/lab"
	"github.com/simpoll/simpoll/bench/internal/report"
	"github.com/simpoll/simpoll/bench/internal/role"
)

const (
	busyAccounts = 8
	// unlimitedQPS is more than two cores can use.
	unlimitedQPS = 1e6
)

func usageEvery(seconds int32) *pb.PollingConfig {
	return &pb.PollingConfig{CarddataCheckInterval: &seconds}
}

func instantAccount(id string, qps float64) *pb.CarrierAccount {
	return &pb.CarrierAccount{Id: id, Connector: new(role.Instant), Qps: &qps}
}

// alwaysDue is a fleet that keeps simpoll as busy as it can be.
func alwaysDue(account *pb.CarrierAccount, cards int) lab.Group {
	return lab.Group{Account: account, Accounts: busyAccounts, Cards: cards, Config: usageEvery(1)}
}

func ceiling(ctx context.Context, r *run) error {
	r.Title = fmt.Sprintf("Checks a second: %s cards always due, one a call, an in-process carrier", count(r.Cards))
	c, err := r.openContest(ctx, instantAccount("busy", unlimitedQPS), nil)
	if err != nil {
		return err
	}
	defer c.simpoll.Close()
	rivals, err := c.enter(ctx, r.order(), r.peers...)
	if err != nil {
		return err
	}
	result, err := c.hold(ctx, "", rivals)
	if err != nil {
		return err
	}
	targets := map[string][2]float64{river: {2, 3}, asynq: {7, 10}}
	for _, p := range r.peers {
		r.Judge("Rate against "+p.Name, result.ratios[p.Name], "×", report.AtLeast(targets[p.Name][0]), report.AtLeast(targets[p.Name][1]))
	}
	return nil
}

// simpollCeiling records the rate and the services' memory in MiB, and gives both.
func (r *run) simpollCeiling(ctx context.Context, name string, cards int) (rate, memory float64, err error) {
	s, err := r.install(ctx, alwaysDue(instantAccount("busy", unlimitedQPS), cards))
	if err != nil {
		return 0, 0, err
	}
	defer s.Close()
	m, err := r.simpollRate(ctx, s, name, s.Executor().Calls)
	if err != nil {
		return 0, 0, err
	}
	if rate = r.Add(m); rate > 0.8*float64(cards) {
		r.note("%s: a card is due once a second, so the fleet is too small to show the ceiling.", name)
	}
	for _, service := range s.Services {
		if bytes, err := service.Resident(); err == nil {
			memory += r.Record(name+": memory of "+service.Name, "MiB", float64(bytes)/(1<<20))
		}
	}
	return rate, memory, nil
}

// flat is how much a figure may grow with the fleet, for noise, and still count as not growing.
const flat = 1.5

// scale compares the ceiling with that of a fleet so many times smaller.
func scale(times int) func(context.Context, *run) error {
	return func(ctx context.Context, r *run) error {
		small, large := count(r.Cards/times), count(r.Cards)
		r.Title = fmt.Sprintf("The ceiling at %s cards and at %s", small, large)
		smallRate, smallMemory, err := r.simpollCeiling(ctx, "simpoll, "+small+" cards", r.Cards/times)
		if err != nil {
			return err
		}
		rate, memory, err := r.simpollCeiling(ctx, "simpoll, "+large+" cards", r.Cards)
		if err != nil {
			return err
		}
		r.Judge("Rate at "+large+" cards against "+small, 100*rate/smallRate, "%", report.AtLeast(75), report.AtLeast(90))
		r.Judge("The services' memory, likewise", memory/smallMemory, "×", report.AtMost(flat))
		return nil
	}
}

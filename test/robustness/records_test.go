package robustness

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/simpoll/simpoll/api/gen/simpoll/v1"
	"github.com/simpoll/simpoll/libs/card"
	"github.com/simpoll/simpoll/libs/simulator"
)

const (
	confirmed  = pb.CommandState_COMMAND_STATE_CONFIRMED
	superseded = pb.CommandState_COMMAND_STATE_SUPERSEDED
	cancelled  = pb.CommandState_COMMAND_STATE_CANCELLED
)

// commandsAreKept is P6. Only a restore may lose a command. The carrier refuses none for good, so none may fail.
func commandsAreKept(h *history) (breaches []breach) {
	r := h.Rounds[len(h.Rounds)-1]
	stored, byCard, endings := map[string]*pb.Command{}, map[string][]*pb.Command{}, map[string]int{}
	for _, event := range h.Events {
		endings[event.GetCommand().GetId()]++
	}
	for _, c := range r.Census.Commands {
		stored[c.GetId()], byCard[c.GetIccid()] = c, append(byCard[c.GetIccid()], c)
		at, state := c.GetCreatedAt().AsTime(), c.GetState()
		deleted := state == cancelled && h.did(c.GetIccid(), span{h.Began, c.GetFinishedAt().AsTime()}, opDelete)
		if state != confirmed && state != superseded && !deleted {
			breaches = append(breaches, breachf(c.GetIccid(), at, "command %s is %s", c.GetId(), state))
		} else if n := endings[c.GetId()]; n != 1 {
			breaches = append(breaches, breachf(c.GetIccid(), at, "command %s has %d events", c.GetId(), n))
		}
	}
	for _, o := range h.Ops {
		if o.Command != nil && stored[o.Command.GetId()] == nil && !h.harmed(rewindsPostgres, 0, o.span) {
			breaches = append(breaches, breachf(o.ICCID, o.From, "acknowledged command %s is gone", o.Command.GetId()))
		}
	}
	for iccid, sends := range h.Carrier.Of(simulator.Stop, simulator.Resume).ByCard() {
		breaches = append(breaches, h.sendsOutOfOrder(iccid, sends, stored)...)
	}
	for iccid, commands := range byCard {
		breaches = append(breaches, h.latestLost(iccid, commands, stored, r.Census.Statuses[iccid])...)
	}
	return breaches
}

func decidedAt(c *pb.Command) time.Time { return c.GetDecidedAt().AsTime() }

// sendsOutOfOrder finds commands that were sent after one that replaced them, other than by a call already under way.
func (h *history) sendsOutOfOrder(iccid string, sends []simulator.Call, stored map[string]*pb.Command) (breaches []breach) {
	var latest *pb.Command
	for _, send := range sends {
		c, moment := stored[send.CommandID], span{send.Start, send.Start}
		switch {
		case c == nil || c.GetState() == cancelled:
		case latest == nil || !decidedAt(c).Before(decidedAt(latest)):
			latest = c
		case !h.harmed(losesRedis, lease, moment) && !h.harmed(freezesExecutor, reaction, moment):
			breaches = append(breaches, breachf(iccid, send.Start, "command %s was sent after %s, which replaced it", c.GetId(), latest.GetId()))
		}
	}
	return breaches
}

// latestLost compares the carrier's status with a card's latest decision.
func (h *history) latestLost(iccid string, commands []*pb.Command, stored map[string]*pb.Command, status pb.CardStatus) []breach {
	latest := slices.MaxFunc(commands, func(a, b *pb.Command) int { return decidedAt(a).Compare(decidedAt(b)) })
	createdAt := latest.GetCreatedAt().AsTime()
	// The carrier may have obeyed a later command, which a restore then lost.
	overruled := slices.ContainsFunc(h.Carrier.For(iccid).Of(simulator.Stop, simulator.Resume).Calls, func(send simulator.Call) bool {
		return stored[send.CommandID] == nil && send.Start.Add(settleSeconds*time.Second).After(createdAt)
	})
	switch goal := pb.CardStatus(card.Action(latest.GetAction()).Goal()); {
	case latest.GetState() == superseded:
		return []breach{breachf(iccid, createdAt, "the latest decision, %s, was superseded", latest.GetId())}
	case latest.GetState() == confirmed && status != goal && !overruled:
		return []breach{breachf(iccid, createdAt, "%s is confirmed, but the carrier has the card as %s", latest.GetId(), status)}
	}
	return nil
}

// inForce is when the carrier may have given a usage figure. It is empty for one that it never had.
func (h *history) inForce(usage int64) span {
	switch i := int(usage - firstUsage); {
	case i < 0 || i >= len(h.UsageSteps):
		return span{}
	case i == len(h.UsageSteps)-1:
		return span{h.UsageSteps[i].From, h.Carrier.To}
	default:
		return span{h.UsageSteps[i].From, h.UsageSteps[i+1].To}
	}
}

// valuesMoveForward is P7. A card's events chain, go forward in time, and hold only what the carrier said.
func valuesMoveForward(h *history) (breaches []breach) {
	type series struct {
		iccid string
		kind  pb.EventType
	}
	calls, last, announced := h.Carrier.ByCard(), map[series]*pb.Event{}, map[string][]int64{}
	for _, e := range h.Events {
		iccid, at := e.GetIccid(), e.GetOccurredAt().AsTime()
		if e.GetNew() == nil || h.Categories[iccid] == "" {
			continue
		}
		before := last[series{iccid, e.GetType()}]
		last[series{iccid, e.GetType()}], announced[iccid] = e, append(announced[iccid], e.GetNew().GetUsedBytes())
		switch {
		case !h.carrierSaid(e, calls[iccid]):
			breaches = append(breaches, breachf(iccid, at, "%v was stored, which the carrier had not said", e.GetNew()))
		case e.GetFirstRead():
			if before != nil && !h.did(iccid, span{h.Began, h.Carrier.To}, opDelete) {
				breaches = append(breaches, breachf(iccid, at, "%v was forgotten", before.GetNew()))
			}
		case !proto.Equal(e.GetOld(), before.GetNew()):
			breaches = append(breaches, breachf(iccid, at, "an event goes on from %v, but the last ended at %v", e.GetOld(), before.GetNew()))
		case at.Before(before.GetOccurredAt().AsTime()) || e.GetNew().GetUsedBytes() < e.GetOld().GetUsedBytes():
			breaches = append(breaches, breachf(iccid, at, "the older %v replaced %v", e.GetNew(), e.GetOld()))
		}
	}
	now := h.Rounds[len(h.Rounds)-1].Census
	for iccid, stored := range now.Cards {
		if stored.UsedBytes != nil && !slices.Contains(announced[iccid], stored.GetUsedBytes()) {
			breaches = append(breaches, breachf(iccid, now.At, "no event announced the stored usage, %d", stored.GetUsedBytes()))
		}
	}
	return breaches
}

func (h *history) carrierSaid(e *pb.Event, calls []simulator.Call) bool {
	switch values := e.GetNew(); {
	case values.UsedBytes != nil:
		return values.GetUsedBytes() == importedUsage && e.GetFirstRead() || slices.ContainsFunc(calls, func(c simulator.Call) bool {
			return c.Kind == simulator.Usage && c.Served(e.GetIccid()) && h.inForce(values.GetUsedBytes()).touches(span{c.Start, c.End})
		})
	case values.Realname != nil:
		return values.GetRealname()
	case values.GetStatus() == pb.CardStatus_CARD_STATUS_SUSPENDED:
		// A reading's time is a little before its call's.
		return called(calls, simulator.Stop, span{h.Began, e.GetOccurredAt().AsTime().Add(lease)})
	default:
		return values.GetStatus() == pb.CardStatus_CARD_STATUS_ACTIVE
	}
}

// enoughLoad fails a run that did too little to show anything.
func enoughLoad(h *history) (breaches []breach) {
	counts := map[string]int{"calls": len(h.Carrier.Calls), "events": len(h.Events), "stats samples": len(h.Samples)}
	for _, o := range h.Ops {
		if o.Err == nil {
			counts[string(o.Kind)]++
		}
	}
	last := h.Rounds[len(h.Rounds)-1]
	for _, c := range last.Census.Commands {
		if c.GetState() == confirmed {
			counts["confirmed commands"]++
		}
	}
	counts["edits"] = counts[string(opMove)] + counts[string(opImport)] + counts[string(opDelete)]
	counts["slow calls in the calm"] = len(h.Rounds) * len(h.Slow.Since(last.Calm.From).Calls)
	counts["judged seconds"] = h.rate(busy, span{h.Began, h.Carrier.To}).Judged
	for what, least := range map[string]int{
		"calls": 300, "events": 50, "stats samples": 30, string(opRequest): 30, string(opCommand): 10, "confirmed commands": 3,
		"edits": 5, string(opImport): 1, "slow calls in the calm": 1, "judged seconds": 10,
	} {
		if counts[what] < least*len(h.Rounds) {
			breaches = append(breaches, breachf("", last.Began, "too few %s: %d", what, counts[what]))
		}
	}
	return breaches
}
